// Finds the server: where the setting says, on PATH, or as this extension installed it.

import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";

import * as vscode from "vscode";
import which from "which";

const SETTING = "promptassay.server.path";
const NAME = "promptassay";

/** pipx and uv install into ~/.local/bin, which the PATH of a desktop program often lacks. */
export async function onPath(name: string): Promise<string | undefined> {
  const path = [process.env.PATH, join(homedir(), ".local", "bin")].join(delimiter);
  const found = await which(name.replace(/^~(?=[\\/])/, () => homedir()), { nothrow: true, path });
  // A relative path would depend on the folder that VS Code was started in.
  return found && isAbsolute(found) ? found : undefined;
}

/** The server's full path. Where there is none, the user has been told what to do. */
export async function findProgram(own: () => Promise<string | undefined>): Promise<string | undefined> {
  const name = vscode.workspace.getConfiguration().get<string>(SETTING) || NAME;
  const found = await onPath(name);
  if (found || name === NAME) return found ?? own();
  void reportMissing(name);
  return undefined;
}

async function reportMissing(name: string): Promise<void> {
  const message = `Cannot find the program "${name}". Correct ${SETTING}, or reset it to have the server installed.`;
  if (await vscode.window.showErrorMessage(message, "Open Setting")) await openSetting();
}

export async function openSetting(): Promise<void> {
  // In a remote window, a machine's settings are not on the User tab.
  const open = vscode.env.remoteName ? "openRemoteSettings" : "openSettings";
  await vscode.commands.executeCommand(`workbench.action.${open}`, { query: SETTING });
}
