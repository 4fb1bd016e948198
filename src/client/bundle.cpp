#include "keelson/bundle.hpp"

#include "base/errors.hpp"
#include "base/tasks.hpp"
#include "base/text.hpp"
#include "client/state.hpp"
#include "schema/prepare.hpp"
#include "sources/load.hpp"
#include "sources/sops/ciphertext.hpp"

namespace keelson {

Result<Bundle, Diagnostics> make_bundle(Manifests manifests) {
  if (!has_errors(manifests.diagnostics)) {
    return Bundle{Bundle::Contents{std::move(manifests.objects), std::move(manifests.diagnostics),
                                   std::move(manifests.provenance)}};
  }
  // No cluster will be asked now, so add what else is wrong on any cluster.
  for (Diagnostic& found : schema::prepare(std::move(manifests.objects), {}, "").diagnostics) {
    if (found.code == "duplicate-object") manifests.diagnostics.push_back(std::move(found));
  }
  return std::move(manifests.diagnostics);
}

Result<> refuse_decrypted(const Bundle& bundle, std::string_view help) {
  std::vector<std::string> names;
  for (const SourceInfo& source : bundle.contents().provenance.sources) {
    if (!source.details.decrypted.empty())
      names.push_back(source.name.empty() ? source.location : source.name);
  }
  if (names.empty()) return {};
  return Diagnostic{.code = "decrypted-input",
                    .message = format("the output would hold what sops has decrypted for {}", some_of(names)),
                    .help = std::string{help}};
}

Result<Bundle, Diagnostics> load_in_time(const Inputs& inputs, const LoadOptions& options,
                                         std::optional<Instant> started) {
  os::Runtime runtime;
  sources::Context context{.app = options.app.name, .kube_version = options.kube_version};
  if (!options.app.ns.empty()) context.ns = options.app.ns;
  Manifests manifests;
  const Work load = [&] { manifests = sources::load(runtime, inputs, context); };
  if (!started || options.timeout <= 0s) {
    load();
  } else if (!within(runtime.loop(), *started + options.timeout - runtime.loop().now(), load)) {
    return Diagnostics{
        {.code = "timeout",
         .message = format("timed out after {} while reading the input", format_duration(options.timeout))}};
  }
  return make_bundle(std::move(manifests));
}

Result<Bundle, Diagnostics> Bundle::load(const Inputs& inputs, const LoadOptions& options) {
  return load_in_time(inputs, options, std::nullopt);
}

Result<Bundle, Diagnostics> Bundle::parse(std::string_view text, std::string_view file) {
  Manifests manifests = read_manifests(text, file);
  for (Diagnostic& error : sources::refuse_ciphertext(manifests.objects))
    manifests.diagnostics.push_back(std::move(error));
  return make_bundle(std::move(manifests));
}

Bundle::Bundle(Contents contents) : contents_(std::make_unique<Contents>(std::move(contents))) {}
Bundle::Bundle(const Bundle& other) : Bundle(other.contents()) {}
Bundle::Bundle(Bundle&& other) noexcept = default;
Bundle::~Bundle() = default;

Bundle& Bundle::operator=(Bundle other) noexcept {
  contents_ = std::move(other.contents_);
  return *this;
}

std::vector<ObjectKey> Bundle::keys() const {
  std::vector<ObjectKey> keys;
  keys.reserve(contents_->objects.size());
  for (const Object& object : contents_->objects) keys.push_back(object.key);
  return keys;
}

const Diagnostics& Bundle::warnings() const { return contents_->warnings; }

}  // namespace keelson
