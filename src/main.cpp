#include "cli/program.hpp"

int main(int argc, char** argv) { return keelson::cli::run_program(argc, argv); }
