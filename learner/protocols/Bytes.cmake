# Writes FILE, which need not be text, to OUTPUT as the C array SYMBOL and its SYMBOL_size.
file(READ ${FILE} hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes ${hex})
file(WRITE ${OUTPUT} "const unsigned char ${SYMBOL}[] = { ${bytes} };\nconst unsigned ${SYMBOL}_size = sizeof ${SYMBOL};\n")
