; The installer. installer.py gives VERSION, STAGE, REMOVALS, LONGEST_FOLDER and OUT.

; Debian's NSIS can make a 64-bit installer, which is the only kind that our Wine runs.
!if /FileExists "${NSISDIR}/Stubs/lzma-amd64-unicode"
  Target amd64-unicode
!else
  Target x86-unicode
!endif

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh
!include x64.nsh

; Everything carries the version, so that two versions share nothing.
!define TITLE "labapp ${VERSION}"
!define KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\labapp-${VERSION}"
!define FINISH '"$INSTDIR\python\python.exe" "$INSTDIR\python\finish.py"'

Name "${TITLE}"
OutFile "${OUT}"
InstallDir "$LOCALAPPDATA\Programs\labapp-${VERSION}"
InstallDirRegKey HKCU "${KEY}" InstallLocation
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor lzma
AllowSkipFiles off
BrandingText "Free software, under the GPL, version 3 or later"

!define MUI_ICON "${STAGE}/labapp.ico"
!define MUI_UNICON "${STAGE}/labapp.ico"
!define MUI_COMPONENTSPAGE_NODESC
!define MUI_COMPONENTSPAGE_TEXT_TOP "This installs labapp for you alone. It needs no internet and no administrator, and leaves other versions of labapp as they are."
!define MUI_DIRECTORYPAGE_TEXT_TOP "This folder is for the program. Your studies go elsewhere, in folders that you choose later."
!define MUI_FINISHPAGE_RUN
!define MUI_FINISHPAGE_RUN_FUNCTION OpenConsole
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes the program ${TITLE}. Your studies, and other versions of labapp, stay as they are."
!insertmacro MUI_PAGE_COMPONENTS
!define MUI_PAGE_CUSTOMFUNCTION_LEAVE CheckFolder
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Refuse text
  MessageBox MB_OK|MB_ICONSTOP "${text}" /SD IDOK
  SetErrorLevel 2
  Abort
!macroend

; A session records on with no window open. Windows lets nobody write to a library in use.
!macro RefuseWhileRunning
  ${If} ${FileExists} "$INSTDIR\python\python311.dll"
    ClearErrors
    FileOpen $0 "$INSTDIR\python\python311.dll" a
    ${If} ${Errors}
      !insertmacro Refuse "${TITLE} is running. Let any session end, close labapp, and try again."
    ${EndIf}
    FileClose $0
  ${EndIf}
!macroend

!macro ConsoleIcon path
  ; The console suggests a new study there. Documents is often synced to a cloud.
  SetOutPath "$PROFILE"
  CreateShortcut "${path}" "$INSTDIR\python\pythonw.exe" "-m labapp" "$INSTDIR\labapp.ico"
!macroend

Function CheckFolder
  StrLen $0 $INSTDIR
  ${If} $0 > ${LONGEST_FOLDER}
    !insertmacro Refuse "Choose a folder whose path has at most ${LONGEST_FOLDER} characters."
  ${EndIf}
  ${If} ${FileExists} "$INSTDIR\python\*.*"
  ${AndIfNot} ${FileExists} "$INSTDIR\bin\labapp-${VERSION}.exe"
    !insertmacro Refuse "This folder holds another version of labapp, or another program. Choose a new folder."
  ${EndIf}
  !insertmacro RefuseWhileRunning
FunctionEnd

Section "labapp, with its manual and a Start-menu icon"
  SectionIn RO
  Call CheckFolder  ; A silent installation shows no page.
  SetOutPath "$INSTDIR"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  WriteRegStr HKCU "${KEY}" DisplayName "${TITLE}"
  WriteRegStr HKCU "${KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${KEY}" DisplayIcon "$INSTDIR\labapp.ico"
  WriteRegStr HKCU "${KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${KEY}" NoModify 1
  WriteRegDWORD HKCU "${KEY}" NoRepair 1

  DetailPrint "Copying the files"
  SetDetailsPrint none
  ; bin goes first: after an interruption, it tells CheckFolder whose files these are.
  SetOutPath "$INSTDIR\bin"
  File "${STAGE}/bin/*"
  SetOutPath "$INSTDIR"
  File /r "${STAGE}/*"
  SetDetailsPrint both

  DetailPrint "Preparing labapp for this computer. This takes a few minutes."
  nsExec::ExecToLog '${FINISH} warm-up'
  Pop $0
  ${If} $0 != 0
    SetDetailsView show
    !insertmacro Refuse "labapp does not start on this computer. The details in this window say why."
  ${EndIf}
  !insertmacro ConsoleIcon "$SMPROGRAMS\${TITLE}.lnk"
  CreateShortcut "$SMPROGRAMS\${TITLE} manual.lnk" "$INSTDIR\manual\docs\index.html"
SectionEnd

Section "An icon on the desktop" DesktopIcon
  !insertmacro ConsoleIcon "$DESKTOP\${TITLE}.lnk"
SectionEnd

Section "The labapp command in terminals" OnThePath
  nsExec::ExecToLog '${FINISH} path-on'
  Pop $0
SectionEnd

!macro UntickWith option section
  ClearErrors
  ${GetOptions} $1 "${option}" $0
  ${IfNot} ${Errors}
    SectionSetFlags ${section} 0
  ${EndIf}
!macroend

Function .onInit
  ${IfNot} ${AtLeastWin10}
  ${OrIfNot} ${RunningX64}
    !insertmacro Refuse "labapp needs 64-bit Windows 10 or later."
  ${EndIf}
  ${GetParameters} $1
  !insertmacro UntickWith /NODESKTOP ${DesktopIcon}
  !insertmacro UntickWith /NOPATH ${OnThePath}
FunctionEnd

Function OpenConsole
  SetOutPath "$PROFILE"
  Exec '"$INSTDIR\python\pythonw.exe" -m labapp'
FunctionEnd

Section Uninstall
  !insertmacro RefuseWhileRunning
  nsExec::Exec '${FINISH} path-off'
  Pop $0
  Delete "$SMPROGRAMS\${TITLE}.lnk"
  Delete "$SMPROGRAMS\${TITLE} manual.lnk"
  Delete "$DESKTOP\${TITLE}.lnk"
  DetailPrint "Removing the files"
  SetDetailsPrint none
  !include "${REMOVALS}"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  DeleteRegKey HKCU "${KEY}"
SectionEnd
