#include "cli/commands/confirm.hpp"

#include <unistd.h>
#include <iostream>

#include "base/text.hpp"
#include "report/console.hpp"
#include "report/printable.hpp"

namespace keelson::cli {

Flag confirm_flag(bool& confirm) {
  return {.name = "confirm", .help = "Show what would happen, and ask before doing it", .target = &confirm};
}

Result<> validate_confirm(bool confirm) {
  if (!confirm || ::isatty(STDIN_FILENO) != 0) return {};
  return misuse("--confirm asks a question, and standard input is not a terminal",
                "in a script, review with `keelson plan --out FILE`, and then pass --plan FILE");
}

Result<> ask_to_go_on(const OperationFlags& flags) {
  const auto client = Client::connect(flags.connection);
  if (!client) return client.error();
  report::standard_console().err.write(
      format("This changes {}.\nGo on? [y/N] ", report::printable_line(destination_of(*client, flags.app))));
  std::string answer;
  std::getline(std::cin, answer);
  answer = lowercase(trim(answer));
  if (answer == "y" || answer == "yes") return {};
  return Diagnostic{.code = "not-confirmed", .message = "it was not confirmed, so nothing has been changed"};
}

}  // namespace keelson::cli
