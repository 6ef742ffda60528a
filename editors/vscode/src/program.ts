import { homedir } from "node:os";
import { isAbsolute } from "node:path";

import * as vscode from "vscode";
import which from "which";

const SETTING = "promptassay.server.path";

/** The server's full path. Where there is none, the user has been told what to do. */
export async function findProgram(): Promise<string | undefined> {
  const name = vscode.workspace.getConfiguration().get<string>(SETTING) || "promptassay";
  const expanded = name.replace(/^~(?=[\\/])/, () => homedir());
  const found = await which(expanded, { nothrow: true });
  // A relative path would depend on the folder that VS Code was started in.
  if (found && isAbsolute(found)) return found;
  void reportMissing(name);
  return undefined;
}

async function reportMissing(name: string): Promise<void> {
  const message = `Cannot find the program "${name}". Put it on PATH, or give its full path in the setting ${SETTING}.`;
  if (await vscode.window.showErrorMessage(message, "Open Setting")) {
    // In a remote window, a machine's settings are not on the User tab.
    const open = vscode.env.remoteName ? "openRemoteSettings" : "openSettings";
    await vscode.commands.executeCommand(`workbench.action.${open}`, { query: SETTING });
  }
}
