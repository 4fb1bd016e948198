#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "manifest/object.hpp"
#include "sources/charts/capabilities.hpp"

// What a chart's `lookup` finds. All pure.
namespace keelson::sources {

// What one `lookup` asks for.
struct Question {
  Resource resource;
  std::string ns, name;  // Empty for any.

  bool matches(const ObjectKey& key) const;
};

std::optional<Question> question_at(std::string_view path, const Capabilities& capabilities);

// The objects that the run's other sources bring, as far as they answer a question.
using Brought = std::function<Objects(const Question&)>;

struct Answer {
  Question question;
  std::map<ObjectKey, Json> objects;         // As they will be once what is brought is applied.
  std::map<ObjectKey, std::string> digests;  // Of what a chart could make of each.
  Objects brought;

  // As the server would send it; null for an object that is not there.
  Json reply() const;
};

// `live` is the server's reply, or null.
Answer answer_of(const Question& question, const Json& live, Objects brought);

// By the path that was read.
using Answers = std::map<std::string, Answer>;

// Masks the values of the Secrets that were found. Those of `own` are masked when the text is shown.
std::string without_secrets(std::string text, const Answers& answers, const Objects& own);

// All that a record keeps of them.
Json digests_of(const Answers& answers);

// Whether nobody else has changed the answer since it had these digests. The objects of `own`, which the
// chart made of that answer, may since have been applied.
bool is_unchanged(const Answer& now, const Json& digests, const Objects& own);

}  // namespace keelson::sources
