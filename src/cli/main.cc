#include "cli/cli.h"

int main(int argc, char** argv) { return lakesift::cli::Main({argv + 1, argv + argc}, nullptr); }
