# Installs claw-acp from a release, after checking its checksum. Run it again to upgrade.
#
#   CLAW_ACP_VERSION      the version, such as 1.2.3 (default: the latest)
#   CLAW_ACP_INSTALL_DIR  where the executable goes (default: %LOCALAPPDATA%\Programs\claw-acp, added to your PATH)
#   CLAW_ACP_SHA256       the archive's checksum, in place of the one that the release has
#   CLAW_ACP_REPOSITORY   the repository with the releases, or a mirror of it
#
# As a block it leaves nothing in the session that runs it, and a download that is cut short does nothing.
& {
  $ErrorActionPreference = 'Stop'
  $ProgressPreference = 'SilentlyContinue' # Windows PowerShell downloads many times slower with its progress bar.

  $repository = if ($env:CLAW_ACP_REPOSITORY) { $env:CLAW_ACP_REPOSITORY.TrimEnd('/') } else { '@REPOSITORY@' }
  $folder = if ($env:CLAW_ACP_INSTALL_DIR) { $env:CLAW_ACP_INSTALL_DIR } else { "$env:LOCALAPPDATA\Programs\claw-acp" }
  $folder = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($folder)

  # A 32-bit shell has the machine's own processor in the first of these.
  $processor = if ($env:PROCESSOR_ARCHITEW6432) { $env:PROCESSOR_ARCHITEW6432 } else { $env:PROCESSOR_ARCHITECTURE }
  $cpu = @{ AMD64 = 'x86_64'; ARM64 = 'aarch64' }["$processor"]
  if (-not $cpu) { throw "claw-acp: There is no build for a $processor processor, only for x64 and arm64." }

  $version = "$env:CLAW_ACP_VERSION".Trim() -replace '^v'
  $release = if ($version -in '', 'latest') { 'latest/download' }
  elseif ($version -match '^\d[\da-z.-]*$') { "download/v$version" }
  else { throw 'claw-acp: CLAW_ACP_VERSION is no version. Write it as 1.2.3, or "latest".' }
  $url = "$repository/releases/$release/claw-acp-$cpu-pc-windows-msvc.zip"

  function Get-Bytes($address) {
    try { , (Invoke-WebRequest -UseBasicParsing -Uri $address).RawContentStream.ToArray() }
    catch { throw "claw-acp: Cannot download $address. Check the version and your connection. $($_.Exception.Message)" }
  }

  $archive = Get-Bytes $url
  $sum = if ($env:CLAW_ACP_SHA256) { $env:CLAW_ACP_SHA256 } else { [Text.Encoding]::UTF8.GetString((Get-Bytes "$url.sha256")) }
  $sum = $sum.Trim() -replace '^sha256:'
  $actual = (Get-FileHash -Algorithm SHA256 -InputStream ([IO.MemoryStream]::new($archive))).Hash
  if ($actual -ne (-split $sum)[0]) {
    throw 'claw-acp: The archive does not match its checksum, so nothing was installed. Try again.'
  }

  Add-Type -AssemblyName System.IO.Compression, System.IO.Compression.FileSystem
  $entry = [IO.Compression.ZipArchive]::new([IO.MemoryStream]::new($archive)).GetEntry('claw-acp.exe')
  $executable = [IO.Path]::Combine($folder, 'claw-acp.exe')
  try {
    $null = [IO.Directory]::CreateDirectory($folder)
    [IO.Compression.ZipFileExtensions]::ExtractToFile($entry, "$executable.new", $true)
  } catch { throw "claw-acp: Cannot write to $folder. Give a folder of your own in CLAW_ACP_INSTALL_DIR. $($_.Exception.Message)" }

  # A copy that is running can be renamed, though not replaced or deleted. A later upgrade removes it.
  if ([IO.File]::Exists($executable)) { [IO.File]::Move($executable, "$executable.$([Guid]::NewGuid()).old") }
  [IO.File]::Move("$executable.new", $executable)
  foreach ($old in [IO.Directory]::GetFiles($folder, 'claw-acp.exe.*.old')) {
    Remove-Item -LiteralPath $old -ErrorAction SilentlyContinue
  }
  "Installed $executable."

  if ($folder -in ($env:Path -split ';')) { return }
  if ($env:CLAW_ACP_INSTALL_DIR) { return "Add $folder to your PATH to start it by name." }
  # Through the registry, since .NET would write every %VARIABLE% of the PATH back expanded.
  $key = [Microsoft.Win32.Registry]::CurrentUser.CreateSubKey('Environment')
  $others = @($key.GetValue('Path', '', 'DoNotExpandEnvironmentNames') -split ';' | Where-Object { $_ -and $_ -ne $folder })
  $key.SetValue('Path', ($others + $folder) -join ';', 'ExpandString')
  [Environment]::SetEnvironmentVariable('CLAW_ACP_INSTALLING', $null, 'User') # Tells Explorer to read the PATH again.
  $env:Path += ";$folder"
  'It is now on your PATH, here and in new terminals.'
}
