#!/usr/bin/env pwsh

<#
.SYNOPSIS
Writes resource_usage.txt: the registers and memory of each kernel in the program that build.ps1 made.

.DESCRIPTION
The file is UTF-8, in the layout of "cuobjdump -res-usage". Its path is the output. It takes sassscope, and no GPU.

.PARAMETER Experiment
A folder, a name in experiments/, or the start of such a name. The default is exp002.

.PARAMETER Arch
Only these of the targets that were built, such as sm_86.

.PARAMETER Kernel
Only kernels whose name has one of these parts, or matches one of these globs.

.PARAMETER Results
The folder to write to. The default is the experiment's results/.

.EXAMPLE
./scripts/dump_resource_usage.ps1 -Kernel relu
#>
[CmdletBinding()]
param([string] $Experiment = 'exp002', [string[]] $Arch, [string[]] $Kernel, [string] $Results)

$ErrorActionPreference = 'Stop'
Import-Module "$PSScriptRoot/Shared" -Force

Invoke-Script dump_resource_usage { Export-Dump resource_usage.txt $Experiment $Arch $Kernel $Results }
