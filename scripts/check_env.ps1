#!/usr/bin/env pwsh

<#
.SYNOPSIS
Shows which programs the other scripts would use, and how to get those that are missing.

.DESCRIPTION
It installs nothing. The exit status is 1 if building or dumping would lack a program. Only run.ps1 needs a GPU, so a
missing one is shown, and is no failure.

.EXAMPLE
./scripts/check_env.ps1
#>
[CmdletBinding()]
param()

$ErrorActionPreference = 'Stop'
Import-Module "$PSScriptRoot/Shared" -Force

Invoke-Script check_env {
    if (Test-Windows) {
        if (Find-VisualStudio) { Enter-DeveloperShell }
        $builder = Find-OnPath ninja
        $compiler = if (Test-DeveloperShell) { Find-OnPath cl }
    } else {
        $builder = 'ninja', 'make' | ForEach-Object { Find-OnPath $_ }
        $compiler = Find-OnPath g++
    }
    $programs = [ordered]@{
        'CMake' = Find-OnPath cmake
        'build tool' = $builder
        'host compiler' = $compiler
        'nvcc' = Find-Nvcc
        'sassscope' = Find-Sassscope
    }
    $status = 0
    foreach ($name in $programs.Keys) {
        $path = $programs[$name] | Select-Object -First 1
        if (-not $path) {
            '{0,-14} missing: dev.ps1 demo provides it' -f $name
            $status = 1
            continue
        }
        $version = [regex]::Match("$(Read-Program $path '--version')", '\d+\.\d+\.\d+').Value
        '{0,-14} {1,-9} {2}' -f $name, $version, $path
    }
    $gpu = Find-Gpu
    if ($gpu) { '{0,-14} {1,-9} {2}' -f 'GPU', $gpu.Arch, $gpu.Name }
    if (-not $gpu) { '{0,-14} none: run.ps1 needs one' -f 'GPU' }
    exit $status
}
