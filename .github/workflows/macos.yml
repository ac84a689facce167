name: macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: macos-15
    timeout-minutes: 60
    defaults:
      run:
        shell: bash # Named, it has pipefail.
    steps:
      - uses: actions/checkout@v5
      # Its checks of times and counters take a real GPU, and a runner's is virtual. The later steps must all pass.
      - name: Install, build, and check what the GPU allows
        run: ./dev mac
        continue-on-error: true
      - run: ./dev build
      - run: build/bin/sassscope doctor
      - name: Compile and decode a Metal kernel
        run: build/bin/sassscope disasm experiments/exp004_metal_gemm | grep air.fma
      - name: Read NVIDIA's recordings, and the machine code in them
        run: |
          build/bin/sassscope counters tests/recording/data/h200.ncu-rep
          build/bin/sassscope disasm tests/profile/data/linear.sassrec | grep FFMA
          build/bin/sassscope analyze tests/profile/data/linear.sassrec --format html -o build/linear.html
      - run: build/bin/sassscope guide --check
      - name: Generate the man page and the completions
        run: |
          python3 -B tools/shell_support build/bin/sassscope build/shell
          /bin/bash -n build/shell/sassscope.bash
          /bin/zsh -n build/shell/_sassscope
