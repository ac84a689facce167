#include "toolchain/nvcc.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/system.hpp"
#include "toolchain/tools.hpp"

namespace sassscope {
void require_path_that_nvcc_takes(const std::string& source) {
  if (kOnWindows || source.find_first_of("$`\"") == std::string::npos) return;
  throw Error(source, "nvcc cannot compile a file with $, ` or \" in its path");
}

CompileResult compile_cuda(const CompileJob& job, const std::function<void()>& on_start) {
  const auto nvcc = find_cuda_tool("nvcc");
  if (!nvcc) throw Error(job.source, "compiling it needs nvcc, which was not found: see `sassscope doctor`");
  require_path_that_nvcc_takes(job.source);
  // NVIDIA's Python packages upgrade these programs one by one.
  const std::string bin = parent_folder(absolute_path(*nvcc));
  CompilerRun run{.command = {*nvcc, "-fatbin"},
                  .programs = {*nvcc, find_in_folder(bin, "ptxas").value_or(""),
                               find_in_folder(join_path(bin, "../nvvm/bin"), "cicc").value_or(""),
                               find_host_compiler().value_or("")},
                  .variables = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CPATH", "CPLUS_INCLUDE_PATH", "INCLUDE"}};
  for (std::string& flag : host_compiler_flags(job.flags)) run.command.push_back(std::move(flag));
  run.command.insert(run.command.end(), job.flags.begin(), job.flags.end());
  if (!job.arch.empty()) run.command.push_back("-arch=" + job.arch);
  return run_compiler(job, std::move(run), on_start);
}

}  // namespace sassscope
