#include "stats/host/filter_rules.h"

#include <string.h>

static bool is_valid(const struct sock_filter *rule, size_t rules_after)
{
    switch (BPF_CLASS(rule->code)) {
    case BPF_LD:
    case BPF_LDX:
        if (rule->code == (BPF_LD | BPF_W | BPF_ABS))
            return rule->k < sizeof(struct seccomp_data) && rule->k % sizeof rule->k == 0;
        if (BPF_MODE(rule->code) == BPF_MEM)
            return rule->k < BPF_MEMWORDS;
        return BPF_MODE(rule->code) == BPF_IMM || BPF_MODE(rule->code) == BPF_LEN;
    case BPF_ST:
    case BPF_STX:
        return rule->k < BPF_MEMWORDS;
    case BPF_JMP:
        if (BPF_OP(rule->code) == BPF_JA)
            return rule->k < rules_after;
        return BPF_OP(rule->code) <= BPF_JSET && rule->jt < rules_after && rule->jf < rules_after;
    default:
        return rule->code <= UINT8_MAX;
    }
}

bool rules_are_valid(filter_rules rules)
{
    for (size_t i = 0; i < rules.count; i++)
        if (!is_valid(&rules.rows[i], rules.count - i - 1))
            return false;
    return rules.count > 0 && BPF_CLASS(rules.rows[rules.count - 1].code) == BPF_RET;
}

static uint32_t load(const struct sock_filter *rule, const struct seccomp_data *call,
                     const uint32_t *memory)
{
    uint32_t word = rule->k;
    if (BPF_MODE(rule->code) == BPF_ABS)
        memcpy(&word, (const char *)call + rule->k, sizeof word);
    else if (BPF_MODE(rule->code) == BPF_MEM)
        word = memory[rule->k];
    else if (BPF_MODE(rule->code) == BPF_LEN)
        word = sizeof *call;
    return word;
}

static uint32_t calculate(int operation, uint32_t a, uint32_t b)
{
    switch (operation) {
    case BPF_ADD:
        return a + b;
    case BPF_SUB:
        return a - b;
    case BPF_MUL:
        return a * b;
    case BPF_DIV:
        return b ? a / b : 0;
    case BPF_OR:
        return a | b;
    case BPF_AND:
        return a & b;
    case BPF_LSH:
        return a << b % 32;
    case BPF_RSH:
        return a >> b % 32;
    case BPF_NEG:
        return -a;
    default:
        return a ^ b;
    }
}

static size_t jump_length(const struct sock_filter *rule, uint32_t a, uint32_t b)
{
    int test = BPF_OP(rule->code);
    bool holds = test == BPF_JEQ   ? a == b
                 : test == BPF_JGT ? a > b
                 : test == BPF_JGE ? a >= b
                                   : a & b;
    return test == BPF_JA ? rule->k : holds ? rule->jt : rule->jf;
}

uint32_t rules_judge(filter_rules rules, const struct seccomp_data *call)
{
    uint32_t a = 0;
    uint32_t x = 0;
    uint32_t memory[BPF_MEMWORDS] = {0};
    for (const struct sock_filter *rule = rules.rows;; rule++) {
        uint32_t operand = BPF_SRC(rule->code) == BPF_X ? x : rule->k;
        switch (BPF_CLASS(rule->code)) {
        case BPF_LD:
            a = load(rule, call, memory);
            break;
        case BPF_LDX:
            x = load(rule, call, memory);
            break;
        case BPF_ST:
        case BPF_STX:
            memory[rule->k] = BPF_CLASS(rule->code) == BPF_ST ? a : x;
            break;
        case BPF_ALU:
            a = calculate(BPF_OP(rule->code), a, operand);
            break;
        case BPF_JMP:
            rule += jump_length(rule, a, operand);
            break;
        case BPF_MISC:
            a = x = BPF_MISCOP(rule->code) == BPF_TAX ? a : x;
            break;
        default:
            return (BPF_RVAL(rule->code) == BPF_A ? a : rule->k) & SECCOMP_RET_ACTION_FULL;
        }
    }
}

char *rules_spell(filter_rules rules, char *text)
{
    const uint8_t *code = (const uint8_t *)rules.rows;
    for (size_t i = 0; i < rules.count * sizeof *rules.rows; i++) {
        *text++ = (char)('a' + code[i] / 16);
        *text++ = (char)('a' + code[i] % 16);
    }
    *text++ = ',';
    return text;
}
