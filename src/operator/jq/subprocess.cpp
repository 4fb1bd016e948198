#include "operator/jq/subprocess.hpp"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <list>
#include <map>
#include <optional>

#include "base/json.hpp"
#include "base/scope_exit.hpp"
#include "base/tasks.hpp"
#include "base/text.hpp"
#include "operator/jq/interpreter.hpp"
#include "os/process.hpp"
#include "os/socket.hpp"

// A request is two lines: the program as a JSON string, then the input. A reply is one: the result, or "!"
// and a JqError as a list.
namespace keelson::modules {
namespace {

constexpr std::string_view kJqSocket = "socket";
constexpr std::size_t kMostJqMemory = 512 * os::kMebibyte;
constexpr Duration kLongestJqStart = 30s;

// Some of libjq's functions leak their arguments, so a process is replaced once it has read this much.
constexpr std::size_t kInputPerProcess = 32 * os::kMebibyte;

// Other programs pass one that has run for this long, in another process.
constexpr Duration kSlowProgram = 500ms;
constexpr std::size_t kMostJqProcesses = 3;

class LineSocket {
 public:
  LineSocket(os::Runtime& runtime, os::Descriptor descriptor) : socket_(runtime, std::move(descriptor)) {}

  bool write(std::string_view lines) { return socket_.write(lines); }

  // None once the other end is gone.
  std::optional<std::string> read() {
    std::size_t end = unread_.find('\n');
    while (end == std::string::npos) {
      const std::string more = socket_.read();
      if (more.empty()) return std::nullopt;
      unread_ += more;
      end = unread_.find('\n', unread_.size() - more.size());
    }
    std::string line = unread_.substr(0, end);
    unread_.erase(0, end + 1);
    return line;
  }

 private:
  os::Socket socket_;
  std::string unread_;
};

class JqSubprocess final : public Jq {
 public:
  JqSubprocess(os::Runtime& runtime, Duration limit)
      : runtime_(runtime), limit_(limit), turns_changed_(runtime.loop()) {}

  Result<std::string, JqError> run(const std::string& program, std::string_view input) override {
    // In order of arrival, so that one binding's backlog does not shut out the others.
    const auto turn = turns_.emplace(turns_.end(), program);
    const ScopeExit end_turn{[&] {
      turns_.erase(turn);
      turns_changed_.notify_all();
    }};
    for (auto due = start_of(turn); !due || *due > runtime_.loop().now(); due = start_of(turn))
      turns_changed_.wait(due);
    const ScopeExit end_run{
        [this, entry = running_.emplace(program, runtime_.loop().now()).first] { running_.erase(entry); }};
    turns_changed_.notify_all();

    const std::string request = format("{}\n{}\n", to_json(Json(program)), input);
    // A process that has served before may have died of something else.
    const bool is_fresh = !process_;
    auto reply = exchange(request);
    if (reply && !*reply && !is_fresh) reply = exchange(request);
    if (!reply) return reply.error();
    if (!*reply) {
      return JqError{format("crashes jq, or needs more than {} of memory", os::describe_size(kMostJqMemory))};
    }
    if (!(*reply)->starts_with('!')) return std::move(**reply);
    const auto words = strings_at(parse_json((*reply)->substr(1)).value_or(nullptr));
    return words.size() == 2 ? JqError{words[0], words[1]} : JqError{"fails"};
  }

 private:
  struct Process {
    os::Child child;
    LineSocket socket;
    std::size_t input = 0;
  };

  using Turns = std::list<std::string_view>;  // The programs that run or wait.

  // None until the turns change.
  std::optional<Instant> start_of(Turns::const_iterator turn) const {
    const auto is_running = [this](std::string_view program) { return running_.contains(program); };
    if (running_.size() >= kMostJqProcesses || is_running(*turn) ||
        !std::all_of(turns_.begin(), turn, is_running))
      return std::nullopt;
    Instant due = Instant::min();
    for (const auto& [program, began] : running_) due = std::max(due, began + kSlowProgram);
    return due;
  }

  // None if the process has died.
  Result<std::optional<std::string>, JqError> exchange(const std::string& request) {
    // It is killed with this variable, unless it gets as far as being put back.
    std::unique_ptr<Process> process = std::move(process_);
    if (!process) {
      auto started = start();
      if (!started) return JqError{"cannot be run: " + started.error().message};
      process = std::move(*started);
    }
    std::optional<std::string> reply;
    const bool in_time = within(runtime_.loop(), limit_, [&] {
      if (process->socket.write(request)) reply = process->socket.read();
    });
    if (!in_time) return JqError{"does not end within " + format_duration(limit_)};
    process->input += request.size();
    if (reply && process->input < kInputPerProcess) process_ = std::move(process);
    return reply;
  }

  Result<std::unique_ptr<Process>> start() {
    const auto folder = os::TemporaryFolder::create("keelson-jq");
    if (!folder) return folder.error();
    const auto listener = os::listen_in(folder->path(), kJqSocket);
    if (!listener) return listener.error();
    // `stderr` and `debug` would print objects, Secrets among them.
    auto child =
        os::Child::start(runtime_, {.program = "/proc/self/exe",
                                    .arguments = {"operator", format("--{}={}", kServeJqFlag, kJqSocket)},
                                    .directory = folder->path(),
                                    .out = os::Output::file("/dev/null"),
                                    .err = os::Output::file("/dev/null"),
                                    .die_with_parent = true,
                                    .own_process_group = true});
    if (!child) return child.error();
    within(runtime_.loop(), kLongestJqStart, [&] { runtime_.wait_readable(listener->get()); });
    os::Descriptor connection{::accept4(listener->get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)};
    if (!connection)
      return Diagnostic{.code = "cannot-start-program", .message = "jq's process did not start"};
    return std::make_unique<Process>(Process{std::move(*child), {runtime_, std::move(connection)}});
  }

  os::Runtime& runtime_;
  Duration limit_;
  Turns turns_;
  std::map<std::string_view, Instant> running_;  // Programs, and since when.
  Signal turns_changed_;
  std::unique_ptr<Process> process_;
};

void limit_resource(int resource, rlim_t most) {
  const rlimit limit{most, most};
  ::setrlimit(resource, &limit);
}

}  // namespace

std::unique_ptr<Jq> make_jq_subprocess(os::Runtime& runtime, Duration limit) {
  return std::make_unique<JqSubprocess>(runtime, limit);
}

bool serve_jq(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  os::Descriptor connection{::socket(AF_UNIX, SOCK_STREAM, 0)};
  if (::connect(connection.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) return false;
  limit_resource(RLIMIT_DATA, kMostJqMemory);
  limit_resource(RLIMIT_CORE, 0);
  // So that `env` shows no credentials, and ~/.jq is not read. jq would crash on the null that clearenv()
  // leaves.
  *environ = nullptr;

  os::Runtime runtime;
  LineSocket socket{runtime, std::move(connection)};
  JqInterpreter jq;
  for (;;) {
    const auto program = socket.read();
    const auto input = socket.read();
    if (!program || !input) return true;
    const auto result = jq.run(string_at(parse_json(*program).value_or(nullptr)), *input);
    socket.write(result ? *result + "\n"
                        : format("!{}\n", to_json(to_array({result.error().what, result.error().detail}))));
  }
}

}  // namespace keelson::modules
