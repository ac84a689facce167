// Stands in for nvcc, vswhere or cl. Files beside NAME.exe direct it, and it appends its arguments, as the C runtime
// has split them, to NAME.exe.calls: in UTF-16, each before a zero, and a call before U+FFFF.
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <windows.h>

static const wchar_t* beside(const wchar_t* suffix) {
  static wchar_t path[4096];
  GetModuleFileNameW(NULL, path, 4000);
  return wcscat(path, suffix);
}

static void print(const wchar_t* suffix, FILE* stream) {
  FILE* file = _wfopen(beside(suffix), L"rb");
  _setmode(_fileno(stream), _O_BINARY);
  char piece[4096];
  for (size_t count; file != NULL && (count = fread(piece, 1, sizeof piece, file)) != 0;)
    fwrite(piece, 1, count, stream);
}

static int exists(const wchar_t* suffix) { return GetFileAttributesW(beside(suffix)) != INVALID_FILE_ATTRIBUTES; }

int wmain(int count, wchar_t** words) {
  FILE* calls = _wfopen(beside(L".calls"), L"ab");
  for (int index = 1; index < count; ++index) {
    fwrite(words[index], sizeof(wchar_t), wcslen(words[index]) + 1, calls);
    if (wcscmp(words[index - 1], L"-o") == 0) CopyFileW(beside(L".result"), words[index], FALSE);
  }
  fwrite(L"\xFFFF", sizeof(wchar_t), 1, calls);
  fclose(calls);
  print(L".err", stderr);
  print(L".out", stdout);
  while (exists(L".wait")) Sleep(20);
  return exists(L".fail");
}
