/* `data buckets`, `data share`, `data give` and `data keys`: whose the buckets of the platform's store are. */
#pragma once

#include "cli/commands.h"

command cli_data_buckets, cli_data_share, cli_data_give, cli_data_keys;
