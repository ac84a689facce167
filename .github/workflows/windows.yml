name: Windows

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    # It has MinGW-w64, CMake and a Visual Studio that CUDA 13.0 accepts, but no winget.
    runs-on: windows-2022
    timeout-minutes: 60
    # One command a step, since PowerShell goes on after a command has failed.
    steps:
      - name: Keep line ends as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: '3.13'
      - run: python -m pip install ninja
      - name: The demo, in Windows PowerShell 5.1
        shell: powershell
        run: ./dev.ps1 demo
      - run: ./dev.ps1 test
      - run: ./scripts/check_env.ps1
      - run: ./scripts/build.ps1 -Clean -Arch sm_86
      - run: ./scripts/dump_ptx.ps1
      - run: ./scripts/dump_resource_usage.ps1
      - name: A dump, in Windows PowerShell 5.1
        shell: powershell
        run: ./scripts/dump_sass.ps1 -Kernel relu
      - uses: actions/upload-artifact@v6
        with:
          name: sassscope-windows-x86_64
          path: build/bin/*.exe
          if-no-files-found: error
