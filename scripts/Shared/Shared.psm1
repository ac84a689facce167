# What dev.ps1 and the scripts share. All of it must run in Windows PowerShell 5.1 too, which reads these files in the
# system's code page, so they are plain ASCII.
Set-StrictMode -Version 2
$ErrorActionPreference = 'Stop'

$Root = Split-Path (Split-Path $PSScriptRoot)

. "$PSScriptRoot/Programs.ps1"
. "$PSScriptRoot/Toolchain.ps1"
. "$PSScriptRoot/Experiment.ps1"
. "$PSScriptRoot/WindowsBuild.ps1"
