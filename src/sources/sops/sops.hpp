#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/reader.hpp"
#include "os/runtime.hpp"

namespace keelson::sources {

// Decrypts the files of one source with the sops on the PATH, and remembers what was ciphertext in them.
// What has no SOPS metadata passes as it is.
class Sops {
 public:
  // For a bundle that is only checked, encrypted manifests need no key: a Secret or a ConfigMap is read with
  // empty values, and any other encrypted object is left out, with a note.
  enum class ForManifests { Decrypt, Blank };

  explicit Sops(os::Runtime& runtime, ForManifests mode = ForManifests::Decrypt)
      : runtime_(runtime), mode_(mode) {}

  // As read_manifests. A decrypted object keeps no text, and points at its document in the encrypted file.
  Manifests read(std::string_view bytes, const std::string& file, Keep keep);

  // For values and patches.
  Result<std::string> clear_text(std::string_view bytes, const std::string& file);

  // Sorted. Booleans and what identifies an object are left out: they are no secrets, and are everywhere.
  std::vector<std::string> decrypted() const { return {decrypted_.begin(), decrypted_.end()}; }

 private:
  struct Part;

  static std::vector<Part> parts_of(std::string_view bytes, const std::string& file);
  Result<> decrypt(std::vector<Part>& parts, const std::string& file, bool are_objects);
  void remember(const Json& sealed, const Json& clear, bool is_base64);
  void remember_object(Json sealed, const Json& clear);

  os::Runtime& runtime_;
  ForManifests mode_;
  std::set<std::string> decrypted_;
};

// Whether any object was left out for want of a key.
bool has_sealed_objects(const Manifests& manifests);

}  // namespace keelson::sources
