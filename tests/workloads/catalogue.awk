# Writes the document that the workload xml parses.
BEGIN {
    print "<catalogue>"
    for (i = 0; i < 200000; i++) {
        printf "<item id=\"i%d\" shelf=\"%d\"><name>Article number %d</name>", i, i % 97, i
        printf "<price currency=\"EUR\">%d</price>", i * 7919 % 1000
        for (tag = 0; tag <= i % 3; tag++)
            printf "<tag>t%d</tag>", (i + tag) % 89
        print "</item>"
    }
    print "</catalogue>"
}
