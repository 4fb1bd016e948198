#pragma once

#include <map>
#include <string>
#include <vector>

#include "manifest/catalog.hpp"
#include "manifest/object.hpp"
#include "sources/charts/chart_contents.hpp"

// The fields that a chart fills anew on each rendering: passwords, certificates and times. All pure.
namespace keelson::sources {

// A step is a field's name, or the index of an item.
using GeneratedPath = std::vector<Json>;
using GeneratedFields = std::map<ObjectKey, std::vector<GeneratedPath>>;

// Whether it, or these values, call a function that gives another result each time.
bool may_generate(const ChartContents& chart, std::string_view values);

// Gives a chart's objects the namespace, and its Secrets the form, that they have on the cluster.
void settle(Objects& objects, const Catalog& served, const std::string& ns);

// Those that differ between two settled renderings of one input.
GeneratedFields generated_fields(const Objects& first, const Objects& second);

// Sets each to the value that it has in `earlier`, if any. Returns the names of those that it has set.
std::vector<std::string> keep_generated(Object& object, const std::vector<GeneratedPath>& fields,
                                        const Json& earlier);

// The keys of a live Secret that applying `secret` would replace with generated values.
std::vector<std::string> replaced_keys(const Object& secret, const std::vector<GeneratedPath>& fields,
                                       const Json& live);

}  // namespace keelson::sources
