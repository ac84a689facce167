#!/usr/bin/env pwsh

<#
.SYNOPSIS
Runs the program that build.ps1 made, which verifies the experiment's kernels.

.DESCRIPTION
The exit status is the program's: 0 if all is right, 1 for a wrong result, and 2 for a bad argument or without a GPU.
For times and counters, use "sassscope run".

.PARAMETER Experiment
A folder, a name in experiments/, or the start of such a name. The default is exp002.

.PARAMETER Arguments
For the program. Words without a parameter's name go here.

.EXAMPLE
./scripts/run.ps1 1024
#>
[CmdletBinding(PositionalBinding = $false)]
param([string] $Experiment = 'exp002', [Parameter(ValueFromRemainingArguments)] [string[]] $Arguments = @())

$ErrorActionPreference = 'Stop'
Import-Module "$PSScriptRoot/Shared" -Force

Invoke-Script run {
    Invoke-Program (Get-ExperimentProgram (Resolve-Experiment $Experiment)) $Arguments
    exit $LASTEXITCODE
}
