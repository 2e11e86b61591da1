#include "report/analysis/symbols/demangle.h"
#include "stats/blame/function_name.h"
#include "tests/support/test.h"

static const struct {
    const char *symbol;
    const char *short_name;
} names[] = {
    {"build_index", "build_index"},
    {"fopen@@GLIBC_2.2.5", "fopen"},
    {"parse.constprop.0.isra.0", "parse"},
    {"parse.cold", "parse"},
    {"parse.llvm.123456", "parse"},
    {"_ZN3app4loadEi.part.0.cold", "app::load"},
    {"_ZN3app5indexB5cxx11Ei", "app::index"},
    {"_ZN12_GLOBAL__N_14fillEv", "fill"},
    {"_ZNK3app4PoolIiE4growEi", "app::Pool<int>::grow"},
    {"_Znam", "operator new[]"},
    {"_ZnwmSt11align_val_t", "operator new"},
    {"_ZNSt6vectorIiSaIiEE17_M_realloc_insertIJRKiEEEvN9__gnu_cxx17__normal_iteratorIPiS1_EEDpOT_",
     "std::vector<...>::_M_realloc_insert<int const&>"},
    {"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE9_M_createERmm",
     "std::basic_string<...>::_M_create"},
    {"_ZZ4mainENKUliE0_clEi", "main::{lambda}"},
    {"_ZZN3app3runEvENK3$_7clEv", "app::run::{lambda}"},
    {"bool app::operator==<std::pair<int, int> >(int)", "app::operator==<...>"},
    {"bool app::operator< <int>(int)", "app::operator<<int>"},
    {"app::Table::operator[](int) &&", "app::Table::operator[]"},
    {"app::Table::operator bool() const", "app::Table::operator bool"},
    {"app::operators(int)", "app::operators"},
    {"decltype (({parm#1}->size)()>(1)) app::check<int>(int)", "app::check<int>"},
    {"std::map<int, int> const* app::find<(1)>(2)>()", "app::find<...>"},
    {"_ZN5store4load17h0123456789abcdefE", "store::load"},
    {"store::load::{{closure}}::h0123456789abcdef", "store::load::{closure}"},
    {"_RNvCs1234_5store4load", "store::load"},
    {"store::sort::<u64>::{closure#2}", "store::sort<u64>::{closure}"},
    {"<store::Doc as core::clone::Clone>::clone", "store::Doc::clone"},
    {"<T as alloc::string::ToString>::to_string", "alloc::string::ToString::to_string"},
    {"<alloc::vec::Vec<u8>>::reserve", "alloc::vec::Vec<u8>::reserve"},
    {"_ZN5store4load17h0123456789abcdefE.llvm.42", "store::load"},
    {"_RNvCs1234_5store4load.llvm.42", "store::load"},
    {"_ZN5store13gr$uf6$$udf$e17h0123456789abcdefE", "store::größe"},
    {"store::$u4e2d$", "store::中"},
    {"<[u8]>::to_vec", "std::slice::to_vec"},
    {"alloc::slice::<impl [T]>::to_vec", "std::slice::to_vec"},
    {"<[u8; 4]>::map", "std::array::map"},
    {"<str>::repeat", "std::str::repeat"},
    {"<u8 as <[_]>::to_vec_in::ConvertVec>::to_vec", "std::slice::to_vec_in::ConvertVec::to_vec"},
    {"store::disk::<impl store::Doc<T>>::save", "store::Doc<T>::save"},
    {"store::disk::<impl core::clone::Clone for store::Doc>::clone", "store::Doc::clone"},
    {"store::<impl core::convert::From<store::Doc> for alloc::string::String>::from",
     "store::from"},
    {"<alloc::vec::Vec<u8> as store::Load>::load", "store::Load::load"},
    {"<dyn store::Load + core::marker::Send>::twice", "store::Load::twice"},
    {"<<store::Doc>::save::{closure#0} as core::ops::function::FnOnce<()>>::call_once",
     "store::Doc::save::{closure}::call_once"},
    {"runtime.asmcgocall.abi0", "runtime.asmcgocall"},
    {"main.part", "main.part"},
    {"main.main.func1", "main.main.func1"},
    {"example.org/shop/cart.(*Cart).Add", "example.org/shop/cart.(*Cart).Add"},
    {"main.(*Set[go.shape.struct { main.a int }_0]).Add", "main.(*Set[...]).Add"},
    {"main.Map[go.shape.int]", "main.Map[...]"},
    {"void org.shop.Cart.add(int)", "org.shop.Cart.add"},
    {"Cart.add.<locals>.check", "Cart.add.<locals>.check"},
    {"<module>", "<module>"},
    {"main._omp_fn.0", "main"},
};

TEST_EACH(name_is_shortened_to_what_people_say, names)
{
    char *function = keep(function_demangle(names[_i].symbol));
    AUTO_RELEASED struct scratch scratch = {0};
    ck_assert_str_eq(function_short_name(function, &scratch), names[_i].short_name);
}

TEST(bare_name_has_no_template_arguments)
{
    AUTO_RELEASED struct scratch scratch = {0};
    ck_assert_str_eq(function_bare_name("void app::Pool<int>::grow<char>(int)", &scratch),
                     "app::Pool::grow");
}

TEST(no_mixture_of_brackets_loses_a_name)
{
    static const char *const pieces[] = {"<",    ">",     "(",      ")",        "{",
                                         "}",    "[",     "::",     " ",        " as ",
                                         "->",   "a",     ".",      "operator", "decltype",
                                         "$_",   "\xff",  " const", "::<impl ", " for ",
                                         "dyn ", "$uf6$", "$u",     ">::"};
    AUTO_RELEASED struct scratch scratch = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        g_autoptr(GString) text = g_string_new("");
        for (int count = g_rand_int_range(random, 1, 8); count > 0; count--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, COUNT_OF(pieces))]);
        g_autofree char *exact = g_strdup(text->str);
        if (!*function_short_name(exact, &scratch))
            ck_abort_msg("nothing is left of '%s'", exact);
    }
}
