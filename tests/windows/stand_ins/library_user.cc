// Lists each argument through libsassscope.dll, whose exceptions must reach this side.
#include <cstdio>
#include <sassscope/sassscope.hpp>

int main(int count, char** words) {
  for (int index = 1; index < count; ++index) {
    try {
      std::printf("%zu kernels\n", sassscope::list_kernels({words[index]}).kernels.size());
    } catch (const sassscope::Failure& failure) {
      std::puts(failure.what());
    }
  }
}
