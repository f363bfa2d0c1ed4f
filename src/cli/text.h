/* File names are bytes, and must stay text wherever they are shown. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include <stdbool.h>
#include <stdio.h>

/* Each leaves a failure to write in the stream's error flag. */

/* Whatever a terminal would not print as a character, or would reorder text by, becomes \xNN. */
void text_put_plain(FILE *stream, const char *bytes);

/* The same, fit for an element or an attribute in double quotes. */
void text_put_xml(FILE *stream, const char *bytes);

/* A JSON string. Bytes that are not UTF-8 become the text \xNN; returns false if there were any. */
bool text_put_json(FILE *stream, const char *bytes);

#endif
