/* What --describe prints. */
#ifndef COMMON_DESCRIBE_H
#define COMMON_DESCRIBE_H

#include "common/tool.h"

/* A line for each column. */
void describe_schema(Buffer *out, const Schema *schema);
/* Writes to the tool's output. */
bool describe_print(const Buffer *text, const Tool *tool, Error *error);

#endif
