#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/files.hpp"
#include "os/runtime.hpp"

namespace keelson::os {

// Where a child's standard output or error goes.
struct Output {
  enum class To { Capture, Inherit, File };
  To to = To::Capture;
  Path path;

  static Output inherit() { return {.to = To::Inherit}; }
  // Appends, so both streams may name one file.
  static Output file(const Path& path) { return {.to = To::File, .path = path}; }
};

// No shell is involved: arguments arrive as they are.
struct Command {
  std::string program;  // Looked up in the child's PATH, unless it holds a slash.
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment;  // On top of ours.
  Path directory;                                  // Ours when empty.
  std::string input;
  bool inherit_input = false;
  Output out;
  Output err;
  std::size_t capture_limit = 256 * kMebibyte;  // A child that writes more is killed.

  // It is killed when the thread that started it ends, even by SIGKILL.
  bool die_with_parent = false;

  // The terminal's Ctrl-C does not reach it, and our signals reach its own children too.
  bool own_process_group = false;
};

struct Exit {
  int code = 0;    // As a shell gives it: 128 plus the signal, if one ended the process.
  int signal = 0;  // 0 if none did.
  std::string out;
  std::string err;
  std::optional<std::size_t> overflowed;  // The capture limit, if it passed that.

  bool succeeded() const { return code == 0 && !overflowed; }
};

// "exited with status 3", or "was ended by signal 9"
std::string to_string(const Exit& exit);

// A running program. If it is still running when this is destroyed, it is killed.
class Child {
 public:
  // Fails with "program-not-found" or "cannot-start-program".
  static Result<Child> start(Runtime& runtime, const Command& command);

  Child(Child&&) noexcept;
  Child& operator=(Child&&) noexcept;
  ~Child();

  int pid() const;
  bool is_running();

  // Does nothing once it has ended.
  void signal(int number);

  // Blocks the calling task. Cancelling that task leaves the child running.
  const Exit& wait();

  // SIGTERM, and SIGKILL if it outlasts `grace`.
  const Exit& stop(Duration grace);

 private:
  struct State;
  explicit Child(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

// Runs it to its end, blocking the calling task; cancelling the task kills it. A program that starts and then
// fails is no error here: see Exit.
Result<Exit> run(Runtime& runtime, const Command& command);

// The executable that this name means, by our PATH or by the given one.
std::optional<Path> find_program(std::string_view name);
std::optional<Path> find_program(std::string_view name, std::string_view search_path);

}  // namespace keelson::os
