// Where the installers of Visual Studio and of the CUDA toolkit put them. This follows the "Find VC" page of vswhere's
// wiki and NVIDIA's installation guide for Windows.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace sassscope {

// The 64-bit cl.exe of the newest Visual Studio, or Build Tools, that has one.
std::optional<std::string> find_visual_studio_compiler();

// The newest first.
std::vector<std::string> windows_toolkit_folders();

}  // namespace sassscope
