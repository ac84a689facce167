# Finding sassscope, nvcc, Microsoft's compiler and the GPU. Each Find- gives nothing if there is none.

function Find-Sassscope {
    @(Find-ByVariable SASSSCOPE; Find-InFolder (Join-Path $Root 'build/bin') sassscope; Find-OnPath sassscope) |
        Select-Object -First 1
}

# In the order of sassscope's own search. NVIDIA's installer for Windows sets CUDA_PATH.
function Find-Nvcc {
    $toolkits = @($env:CUDA_HOME, $env:CUDA_PATH, (Join-Path $Root '.tools/cuda/nvidia/cu13'))
    if (Test-Windows) {
        $all = [IO.Path]::Combine("$env:ProgramFiles", 'NVIDIA GPU Computing Toolkit', 'CUDA')
        $toolkits += @(Get-ChildItem -LiteralPath $all -ErrorAction Ignore | Where-Object Name -Match '^v\d+\.\d+$' |
                Sort-Object { [version] $_.Name.Substring(1) } -Descending | ForEach-Object FullName)
    } else {
        $toolkits += '/usr/local/cuda', '/opt/cuda'
    }
    @(
        Find-ByVariable SASSSCOPE_NVCC
        Find-OnPath nvcc
        $toolkits | Where-Object { $_ } | ForEach-Object { Find-InFolder ([IO.Path]::Combine($_, 'bin')) nvcc }
    ) | Select-Object -First 1
}

# The folder of a Visual Studio, or of its Build Tools, that has the C++ compiler.
function Find-VisualStudio {
    $installer = [IO.Path]::Combine("${env:ProgramFiles(x86)}", 'Microsoft Visual Studio', 'Installer')
    $vswhere = Find-InFolder $installer vswhere
    if (-not $vswhere) { return }
    # Launch-VsDevShell.ps1 takes -Arch from 17.1 on. CUDA 13.0 refuses 18, so that comes second.
    foreach ($versions in '[17.1,18.0)', '18.0') {
        $folder = Read-Program $vswhere @('-latest', '-products', '*', '-version', $versions, '-requires',
            'Microsoft.VisualStudio.Component.VC.Tools.x86.x64', '-property', 'installationPath', '-utf8')
        if ($folder) { return $folder }
    }
}

# nvcc compiles only for 64 bits, and Visual Studio's own prompts are for 32 unless told otherwise.
function Test-DeveloperShell { (Find-OnPath cl) -and $env:VSCMD_ARG_TGT_ARCH -ne 'x86' }

# Puts cl on the PATH with its headers and libraries, and Visual Studio's CMake and Ninja if it has them.
function Enter-DeveloperShell {
    if (Test-DeveloperShell) { return }
    $studio = Find-VisualStudio
    if (-not $studio) {
        throw 'nvcc needs the C++ tools of Visual Studio 2022, which were not found: dev.ps1 demo installs them'
    }
    & {
        Set-StrictMode -Off # Microsoft's script would inherit ours.
        $launcher = Join-Path $studio 'Common7/Tools/Launch-VsDevShell.ps1'
        & $launcher -Arch amd64 -HostArch amd64 -SkipAutomaticLocation | Out-Null
    }
    if (-not (Test-DeveloperShell)) { throw "${studio}: its developer shell has no cl for 64 bits" }
}

# The first GPU's name and target.
function Find-Gpu {
    $smi = Find-OnPath nvidia-smi | Select-Object -First 1
    if (-not $smi) { return }
    $line = @(Read-Program $smi '--query-gpu=name,compute_cap', '--format=csv,noheader') | Select-Object -First 1
    if ("$line" -match '^(.*), (\d+)\.(\d)$') { @{ Name = $Matches[1]; Arch = "sm_$($Matches[2])$($Matches[3])" } }
}
