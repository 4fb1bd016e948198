#include "operator/jq/interpreter.hpp"

#include <new>

#include "base/json.hpp"
#include "base/text.hpp"
#include "os/files.hpp"

extern "C" {
#include <jq.h>
}

namespace keelson::modules {
namespace {

constexpr std::size_t kMostPrograms = 256;
constexpr std::size_t kLargestJqResult = 16 * os::kMebibyte;

// These two consume their value, as libjq's own functions do.

std::string take_string(jv string) {
  std::string text{jv_string_value(string),
                   static_cast<std::size_t>(jv_string_length_bytes(jv_copy(string)))};
  jv_free(string);
  return text;
}

std::string take_message(jv message) {
  return take_string(jv_get_kind(message) == JV_KIND_STRING ? message : jv_dump_string(message, 0));
}

// Of "jq: error: x/0 is not defined at <top-level>, line 1:\nx", what stands between the colons.
std::string first_complaint(std::string_view messages) {
  std::string_view line = messages.substr(0, messages.find('\n'));
  if (constexpr std::string_view kPrefix = "jq: error: "; line.starts_with(kPrefix)) {
    line.remove_prefix(kPrefix.size());
  }
  if (line.ends_with(':')) line.remove_suffix(1);
  return std::string{line};
}

Result<std::shared_ptr<jq_state>, JqError> compile_jq(const std::string& program) {
  if (program.find('\0') != std::string::npos) return JqError{"does not compile: it holds a NUL character"};
  std::shared_ptr<jq_state> state{jq_init(), [](jq_state* ended) { jq_teardown(&ended); }};
  if (!state) throw std::bad_alloc{};
  // Without these, `import` aborts.
  jq_set_attr(state.get(), jv_string("JQ_LIBRARY_PATH"), jv_array());
  jq_set_attr(state.get(), jv_string("JQ_ORIGIN"), jv_string("."));
  jq_set_attr(state.get(), jv_string("PROGRAM_ORIGIN"), jv_string("."));

  std::string messages;
  const jq_msg_cb collect = [](void* into, jv message) {
    *static_cast<std::string*>(into) += take_message(message) + "\n";
  };
  jq_set_error_cb(state.get(), collect, &messages);
  const bool is_compiled = jq_compile(state.get(), program.c_str()) != 0;
  jq_set_error_cb(state.get(), nullptr, nullptr);
  if (!is_compiled) return JqError{"does not compile: " + first_complaint(messages)};
  return state;
}

Result<std::string, JqError> evaluate_jq(jq_state* state, std::string_view input) {
  const jv parsed = jv_parse_sized(input.data(), static_cast<int>(input.size()));
  if (jv_is_valid(parsed) == 0)
    return JqError{"cannot read its input", take_message(jv_invalid_get_msg(parsed))};
  jq_start(state, parsed, 0);
  std::string outputs;
  std::size_t count = 0;
  jv next = jq_next(state);
  for (; jv_is_valid(next) != 0; next = jq_next(state)) {
    if (count++ > 0) outputs += ',';
    outputs += take_string(jv_dump_string(next, JV_PRINT_SORTED));
    if (outputs.size() > kLargestJqResult) {
      return JqError{"gives more than the limit of " + os::describe_size(kLargestJqResult)};
    }
  }
  if (jv_invalid_has_msg(jv_copy(next)) != 0) return JqError{"fails", take_message(jv_invalid_get_msg(next))};
  jv_free(next);
  if (jq_halted(state) != 0) {
    const jv complaint = jq_get_error_message(state);
    if (jv_is_valid(complaint) != 0) return JqError{"fails", take_message(complaint)};
  }
  if (count != 1) outputs = count == 0 ? "null" : format("[{}]", outputs);
  // Past a certain depth, jq prints a remark in place of the value.
  if (!parse_json(outputs)) return JqError{"gives a value that is nested too deeply"};
  return outputs;
}

}  // namespace

Result<std::string, JqError> JqInterpreter::run(const std::string& program, std::string_view input) {
  if (!compiled_.contains(program)) {
    auto state = compile_jq(program);
    if (!state) return state.error();
    if (compiled_.size() >= kMostPrograms) compiled_.clear();
    compiled_.emplace(program, std::move(*state));
  }
  if (input.empty()) return std::string{};
  return evaluate_jq(compiled_.at(program).get(), input);
}

}  // namespace keelson::modules
