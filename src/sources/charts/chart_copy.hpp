#pragma once

#include <string>
#include <string_view>

#include "manifest/object.hpp"
#include "sources/charts/chart_contents.hpp"

// `helm template` knows no revision but 1, prints no notes, and drops Helm 2's crd-install hooks. So it is
// given a copy of the chart that makes up for those.
namespace keelson::sources {

// Stands for `helm.sh/hook` where that names crd-install, as helm would leave the object out.
inline constexpr std::string_view kFormerHook = "helm.sh/former-hook";

// The templates to add to the chart, by their paths in it.
FileTree extra_templates(const ChartContents& chart, int revision);

bool has_crd_install_hooks(const ChartContents& chart);

// Renames their annotation, in packed subcharts too.
void disguise_crd_install_hooks(FileTree& files);

// Takes what the added templates made out of helm's output, and returns the notes.
std::string take_notes(const ChartContents& chart, FileTree& rendered);

// Copies the chart at `original` into `folder`, with these changes.
Result<> copy_chart(const os::Path& original, const ChartContents& chart, const FileTree& extra,
                    const os::Path& folder);

}  // namespace keelson::sources
