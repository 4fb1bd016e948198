#include "support/schema_generator.hpp"

#include <vector>

#include "support/widgets.hpp"

namespace keelson::test {

Json SchemaGenerator::one_of(std::string_view list) {
  const Json choices = widgets::yaml(list);
  return choices.at(below(choices.as_array().size()));
}

void SchemaGenerator::add_one_of(Json& node, std::string_view list) {
  const Json keywords = one_of(list);
  for (const auto& keyword : members_at(keywords)) node.as_object()[keyword.key()] = keyword.value();
}

Json SchemaGenerator::scalar_schema() {
  if (one_in(5)) {
    return one_of(R"([{type: string, default: ab, minLength: 2}, {type: integer, default: 4},
                      {type: boolean, default: false}, {x-kubernetes-int-or-string: true, default: a}])");
  }
  Json node = one_of(R"([{type: string}, {type: string}, {type: integer}, {type: number}, {type: boolean},
                         {x-kubernetes-int-or-string: true}])");
  const auto type = string_at(node, "type");
  for (std::size_t left = below(3); left > 0 && type != "boolean"; --left) {
    if (type == "string" || (type.empty() && one_in(2))) {
      add_one_of(node,
                 R"([{minLength: 2}, {maxLength: 2}, {pattern: '^[a-z]+$'}, {pattern: '\d'}, {enum: [a, ab]},
                           {not: {enum: [a]}}, {anyOf: [{maxLength: 1}, {pattern: b}]}])");
    } else {
      add_one_of(node, R"([{minimum: 1}, {maximum: 3}, {minimum: 0, exclusiveMinimum: true}, {multipleOf: 2},
                           {maximum: 4, exclusiveMaximum: true}, {enum: [1, 4]}, {oneOf: [{minimum: 1},
                               {maximum: 3}]},
                           {allOf: [{minimum: 0}, {maximum: 3}]}])");
    }
  }
  return node;
}

Json SchemaGenerator::array_schema(int depth) {
  Json node = one_of("[{}, {}, {minItems: 1}, {maxItems: 2}]");
  make_at(node, "type") = "array";
  if (one_in(4)) {
    make_at(node, "x-kubernetes-list-type") = "set";
    make_at(node, "items") = scalar_schema();
  } else if (one_in(3)) {
    add_one_of(node, "[{x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}]");
    make_at(node, "items") = one_of(R"([{type: object, required: [a], properties: {a: {type: string}}},
                                        {type: object, properties: {a: {type: integer, default: 1}}}])");
    make_at(node, "items.properties.b") = schema(depth - 1);
  } else {
    make_at(node, "items") = schema(depth - 1);
  }
  return node;
}

Json SchemaGenerator::object_schema(int depth) {
  Json node = one_of("[{}, {}, {}, {minProperties: 1}, {maxProperties: 1}]");
  make_at(node, "type") = "object";
  if (one_in(4)) {
    make_at(node, "additionalProperties") = one_in(5) ? Json(true) : schema(depth - 1);
    return node;
  }
  for (const auto* name : {"properties.a", "properties.b"}) make_at(node, name) = schema(depth - 1);
  add_one_of(node,
             R"([{}, {}, {required: [a]}, {oneOf: [{required: [a]}, {required: [b]}]}, {not: {required: [b]}},
                       {anyOf: [{required: [a]}, {properties: {b: {enum: [1, a]}}}]}])");
  add_one_of(
      node,
      "[{}, {}, {}, {x-kubernetes-preserve-unknown-fields: true}, {x-kubernetes-embedded-resource: true}]");
  return node;
}

Json SchemaGenerator::schema(int depth) {
  if (one_in(15)) return one_of("[{x-kubernetes-preserve-unknown-fields: true}]");
  const bool is_leaf = depth == 0 || one_in(4);
  Json node = is_leaf ? scalar_schema() : one_in(3) ? array_schema(depth) : object_schema(depth);
  if (one_in(6)) make_at(node, "nullable") = true;
  return node;
}

void SchemaGenerator::mutate(Json& node) {
  std::vector<Json*> children;
  for (const auto* path : {"properties.a", "properties.b", "items", "additionalProperties"}) {
    if (Json* child = find_at(node, path); child != nullptr && child->is_object()) children.push_back(child);
  }
  if (!children.empty() && !one_in(3)) return mutate(*children[below(children.size())]);
  JsonObject& keywords = node.as_object();
  Json other = schema(1);
  if (one_in(3) && keywords.size() > 1) {
    auto* victim = keywords.begin() + below(keywords.size());
    if (victim->key() != "type" && victim->key() != "items") keywords.erase(victim);
  } else if (one_in(4)) {
    node = std::move(other);
  } else {
    for (int tries = 0; tries < 20 && at(other, "type") != at(node, "type"); ++tries) other = schema(1);
    node = std::move(other);
  }
}

Json SchemaGenerator::object_for(const Json& node) {
  Json object = JsonObject{};
  const Json& values = at(node, "additionalProperties");
  for (const auto* name : {"a", "b"}) {
    if (!one_in(3))
      make_at(object, name) = value_for(values.is_null() ? member(at(node, "properties"), name) : values);
  }
  if (one_in(4)) make_at(object, "other") = value_for(values);
  if (bool_at(node, "x-kubernetes-embedded-resource") == true) {
    add_one_of(object,
               "[{apiVersion: v1, kind: K}, {apiVersion: v1, kind: K, metadata: {name: a}}, {kind: K}]");
  }
  return object;
}

Json SchemaGenerator::value_for(const Json& node) {
  const auto type = text_at(node, "type");
  if (one_in(12)) return nullptr;
  if (type.empty() || one_in(15)) return one_of("[a, ab, '1', 1, 2, 4, 1.5, true, [a], {a: {b: 1}}]");
  if (type == "string") return one_of("['', a, ab, abc, a1, éé]");
  if (type == "integer") return one_of("[-1, 0, 1, 2, 3, 4, 9007199254740993]");
  if (type == "number") return one_of("[-0.5, 0, 1, 2.5, 3, 4]");
  if (type == "boolean") return one_in(2);
  if (type == "object") return object_for(node);
  JsonArray items;
  for (std::size_t left = below(4); left > 0; --left) items.push_back(value_for(at(node, "items")));
  return items;
}

}  // namespace keelson::test
