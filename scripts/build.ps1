#!/usr/bin/env pwsh

<#
.SYNOPSIS
Builds an experiment's program with CMake and nvcc.

.DESCRIPTION
The program is build/experiments/NAME/NAME. On Windows, Visual Studio's compiler is found without a developer prompt.

.PARAMETER Experiment
A folder, a name in experiments/, or the start of such a name. The default is exp002.

.PARAMETER Arch
The targets, such as sm_86 or sm_80,sm_90. The default is those of the last build, or else the GPU's, or else sm_86.

.PARAMETER Clean
Removes build/experiments/NAME first, and nothing else. A change of compiler takes this.

.EXAMPLE
./scripts/build.ps1 -Experiment exp003 -Arch sm_90 -Clean
#>
[CmdletBinding()]
param([string] $Experiment = 'exp002', [string[]] $Arch, [switch] $Clean)

$ErrorActionPreference = 'Stop'
Import-Module "$PSScriptRoot/Shared" -Force

Invoke-Script build {
    $found = Resolve-Experiment $Experiment
    $targets = @(if ($Arch) { Split-Targets $Arch })
    if ($Clean) { Remove-ExperimentBuild $found }
    Invoke-ExperimentBuild $found $targets
}
