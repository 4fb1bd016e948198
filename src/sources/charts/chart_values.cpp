#include "sources/charts/chart_values.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "manifest/yaml/yaml.hpp"
#include "sources/files.hpp"
#include "sources/renderer.hpp"
#include "sources/sops/ciphertext.hpp"
#include "sources/sops/sops.hpp"

namespace keelson::sources {
namespace {

class ValuesWriter {
 public:
  ValuesWriter(os::Runtime& runtime, const os::Path& folder)
      : runtime_(runtime), folder_(folder), sops_(runtime) {}

  Result<> add_text(std::string_view given, const std::string& shown) {
    const auto clear = sops_.clear_text(given, shown);
    if (!clear) return clear.error();
    const std::string& text = *clear;
    // helm has the last word on whether they parse.
    if (auto parsed = parse_yaml(text)) {
      if (const auto path = find_ciphertext(*parsed)) return encrypted_values(shown, *path);
      if (at(*parsed, "sops.mac").is_string()) return encrypted_values(shown);
      values_.files.push_back(std::move(*parsed));
    } else {
      if (has_ciphertext(text)) return encrypted_values(shown);
      values_.files.emplace_back(nullptr);
      note_setting("values", shown, text);
    }
    const auto copy = keep(text, shown);
    if (!copy) return copy.error();
    values_.arguments.push_back("--values=" + *copy);
    return {};
  }

  Result<> add_setting(std::string_view flag, const std::string& setting) {
    const auto equals = setting.find('=');
    const bool has_key = equals != std::string::npos && !setting.starts_with('{');
    const std::string key = has_key ? setting.substr(0, equals) : "";
    if (has_ciphertext(replace_all(setting, "\\,", ","))) return encrypted_values(format("--{}", flag), key);
    values_.arguments.push_back(format("--{}={}", flag, setting));
    note_setting(flag, key, has_key ? setting.substr(equals + 1) : setting);
    return {};
  }

  Result<> add_file_settings(std::string_view setting) {
    for (const std::string_view pair : split(setting, ',')) {
      const auto equals = pair.find('=');
      if (equals == std::string_view::npos) {
        return Diagnostic{.code = "chart-options",
                          .message = format("--set-file takes KEY=FILE, not \"{}\"", pair)};
      }
      const std::string location{pair.substr(equals + 1)};
      const auto text = fetch(runtime_, location);
      if (text && has_ciphertext(*text)) return encrypted_values(shown_name(location));
      const auto copy = text ? keep(*text, shown_name(location)) : text;
      if (!copy) return copy.error();
      note_setting("set-file", pair.substr(0, equals), *text);
      values_.arguments.push_back(format("--set-file={}={}", pair.substr(0, equals), *copy));
    }
    return {};
  }

  ChartValues finish() {
    values_.decrypted = sops_.decrypted();
    return std::move(values_);
  }

 private:
  Result<std::string> keep(std::string_view text, const std::string& shown) {
    std::string copy = folder_ / format("values-{}.yaml", values_.arguments.size());
    if (const auto written = os::write_file(copy, text); !written) return written.error();
    values_.copies.emplace_back(copy, shown);
    return copy;
  }

  void note_setting(std::string_view flag, std::string_view key, std::string_view text) {
    values_.settings.emplace_back(to_array({std::string{flag}, std::string{key}, std::string{text}}));
  }

  os::Runtime& runtime_;
  const os::Path& folder_;
  Sops sops_;
  ChartValues values_;
};

std::string_view default_values_text(const ChartPart& part) {
  const auto file = part.files.find("values.yaml");
  return file == part.files.end() ? std::string_view{} : file->second;
}

// Placed as the user of the whole chart would write them.
Json default_values_of(const ChartPart& part) {
  Json own = parse_yaml(default_values_text(part)).value_or(Json{});
  if (!own.is_object()) return JsonObject{};
  erase_at(own, "sops");
  Json placed;
  make_at(placed, std::string_view{part.values_prefix}.substr(0, part.values_prefix.size() - 1)) =
      std::move(own);
  return placed;
}

}  // namespace

Json ChartValues::merged_files() const {
  Json merged = JsonObject{};
  for (const Json& file : files) {
    if (file.is_object()) merge_values(merged, file);
  }
  return merged;
}

std::string ChartValues::canonical_text() const {
  // Where a file that we cannot parse stands among the others counts too.
  const bool are_all_parsed =
      std::ranges::none_of(settings, [](const Json& setting) { return text_at(setting.at(0)) == "values"; });
  return to_canonical_json(are_all_parsed ? merged_files() : Json(files)) + to_json(settings);
}

Result<ChartValues> gather_values(os::Runtime& runtime, const ChartOptions& options, const os::Path& folder,
                                  const FetchValues& fetch_file) {
  ValuesWriter writer{runtime, folder};
  for (const std::string& file : options.values_files) {
    const auto text = fetch_file(file);
    if (!text) return text.error();
    if (const auto added = writer.add_text(*text, shown_name(file)); !added) return added.error();
  }
  for (const std::string& text : options.values) {
    if (const auto added = writer.add_text(text, "<values>"); !added) return added.error();
  }
  for (const std::string& setting : options.set_file) {
    if (const auto added = writer.add_file_settings(setting); !added) return added.error();
  }
  for (const auto& [flag, settings] :
       {std::pair{"set-json", &options.set_json}, std::pair{"set", &options.set},
        std::pair{"set-string", &options.set_string}, std::pair{"set-literal", &options.set_literal}}) {
    for (const std::string& setting : *settings) {
      if (const auto added = writer.add_setting(flag, setting); !added) return added.error();
    }
  }
  return writer.finish();
}

void merge_values(Json& values, const Json& later) {
  if (!values.is_object() || !later.is_object()) {
    values = later;
    return;
  }
  for (const auto& entry : later.get_object()) merge_values(values.get_object()[entry.key()], entry.value());
}

Result<> check_default_values(const ChartContents& chart, const Json& given) {
  const auto may_be_encrypted = [](const ChartPart& part) {
    return has_ciphertext(default_values_text(part));
  };
  if (std::ranges::none_of(chart.parts, may_be_encrypted)) return {};
  Json values;
  // A chart's values win over those of its subcharts, which follow it.
  for (const ChartPart& part : chart.parts) {
    Json inner = default_values_of(part);
    if (values.is_object()) merge_values(inner, values);
    values = std::move(inner);
  }
  if (given.is_object()) merge_values(values, given);
  const auto path = find_ciphertext(values);
  if (!path) return {};
  const auto has_it = [&](const ChartPart& part) {
    return find_ciphertext(at(default_values_of(part), path->substr(0, path->find('[')))).has_value();
  };
  auto part = std::ranges::find_if(chart.parts, has_it);
  if (part == chart.parts.end())
    part = std::ranges::find_if(chart.parts, may_be_encrypted);  // A key has dots.
  return encrypted_values(part->shown_path + "/values.yaml", *path);
}

ValueMask mask_for(const ChartContents& chart, const ChartValues& values) {
  std::string templates;
  for (const auto& [copy, shown] : values.copies) templates += shown + "\n";
  for (const ChartPart& part : chart.parts) {
    for (const auto& [name, text] : part.files) {
      templates += format("{0}/{2}\n{1}/{2}\n", part.path, part.shown_path, name);
      if (name.starts_with("templates/") || name == "Chart.yaml" || name == "values.schema.json")
        templates += text;
    }
  }
  ValueMask mask{std::move(templates)};
  for (const Json& file : values.files) mask.hide(file);
  for (const Json& setting : values.settings) {
    const std::string_view flag = text_at(setting.at(0));
    std::string key = string_at(setting.at(1));
    const std::string_view text = text_at(setting.at(2));
    if (flag != "set" && flag != "set-string") {
      mask.hide(Json(text), key.empty() ? format("--{}", flag) : key);
      if (flag == "set-json") mask.hide(parse_json(text).value_or(Json{}), key);
      continue;
    }
    // "a=1,b=2". What follows a comma that is part of a password is no key, so only the first one is named.
    for (const std::string_view pair : split(text, ',')) {
      mask.hide(Json(replace_all(std::string{pair}, "\\", "")), key.empty() ? format("--{}", flag) : key);
      if (const auto equals = pair.find('='); equals != pair.npos)
        mask.hide(Json(pair.substr(equals + 1)), format("--{}", flag));
      key.clear();
    }
  }
  mask.hide_decrypted(values.decrypted);
  for (const ChartPart& part : chart.parts) mask.hide_defaults(default_values_of(part));
  return mask;
}

}  // namespace keelson::sources
