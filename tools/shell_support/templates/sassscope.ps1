# Completion of sassscope for PowerShell, generated from its --help. Run this file from your $PROFILE.

Register-ArgumentCompleter -Native -CommandName sassscope, sassscope.exe -ScriptBlock {
    param($current, $line, $cursor)

    $commands = [ordered]@{
@COMMANDS@
    }

    $words = @($line.CommandElements | Select-Object -Skip 1 | Where-Object { $_.Extent.EndOffset -lt $cursor } |
        ForEach-Object { $_.Extent.Text })
    $command = $commands['@DEFAULT_COMMAND@']
    if ($words.Count -gt 0 -and $commands.Keys -ccontains $words[0]) { $command = $commands[$words[0]] }
    $names = @($commands.Keys | ForEach-Object { @{ Name = $_; Help = $commands[$_].Help } })

    $prefix = ''
    $previous = $words | Select-Object -Last 1
    if ($current -match '^(--[^=]+)=') {
        $prefix = $Matches[0]
        $previous = $Matches[1]
    }
    $option = $command.Options | Where-Object { $_.Name -ceq $previous -and $_.Value -ne 'none' }

    $value = $command.Positional
    $offers = @()
    if ($words -contains '--') {
        if ($command.AfterDashes -ne 'none') { $value = $command.AfterDashes }
        if ($value -eq 'program' -and $previous -eq '--' -and $current -match '^[\w-]+$') {
            $offers = @(Get-Command "$current*" -CommandType Application | Sort-Object Name -Unique |
                ForEach-Object { @{ Name = $_.Name; Help = $_.Source } })
        }
    } elseif ($words.Count -gt 0 -and $words[0] -ceq 'help') {
        $value = 'none'
        if ($words.Count -eq 1) { $offers = $names }
    } elseif ($option) {
        $value = $option.Value
        if ($value -eq 'choice') { $offers = @($option.Choices | ForEach-Object { @{ Name = "$prefix$_"; Help = $_ } }) }
    } elseif ($current.StartsWith('-')) {
        $value = 'none'
        $offers = $command.Options
        if ($words.Count -eq 0) { $offers += @{ Name = '--version'; Help = 'Show the version' } }
    } elseif ($words.Count -eq 0) {
        $offers = $names + @{ Name = 'help'; Help = 'Show the help of a command' }
    }

    $results = @($offers | Where-Object { $_.Name.StartsWith($current, [StringComparison]::Ordinal) } |
        ForEach-Object { [Management.Automation.CompletionResult]::new($_.Name, $_.Name, 'ParameterValue', $_.Help) })
    if ($value -eq 'folder' -and -not $prefix) {
        $results = @([Management.Automation.CompletionCompleters]::CompleteFilename($current) |
            Where-Object { $_.ResultType -eq 'ProviderContainer' })
    }
    # Given nothing, PowerShell completes paths. Where none would fit, it is given the word as it stands.
    if ($results.Count -gt 0) {
        $results
    } elseif ($value -notin 'file', 'program' -and $current -match '^[\w-]+$') {
        $current
    }
}
