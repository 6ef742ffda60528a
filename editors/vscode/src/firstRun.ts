// What the walkthrough's buttons do.

import { access, cp } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

import { send } from "./requests";

/** A copy, as the user is about to change it. One that is there already stays as it is. */
export async function openExample(context: vscode.ExtensionContext): Promise<void> {
  const folder = join(context.globalStorageUri.fsPath, "example");
  await access(folder).catch(() => cp(context.asAbsolutePath("dist/example"), folder, { recursive: true }));
  const options = { viewColumn: vscode.ViewColumn.Beside, preview: false };
  await vscode.window.showTextDocument(vscode.Uri.file(join(folder, "triage.prompt")), options);
}

export async function chooseModel(client: LanguageClient): Promise<void> {
  const file = vscode.window.activeTextEditor?.document.uri ?? vscode.Uri.file(homedir());
  const uri = client.code2ProtocolConverter.asUri(file);
  const found = (await send(client, "promptassay.models", { uri })) as { name: string; detail: string }[] | null;
  if (!found) return;
  const items: { label: string; description: string; model?: string; isKey?: boolean }[] = [
    ...found.map(({ name, detail }) => ({ label: name, description: detail, model: name })),
    { label: "Automatic", description: "The model that the prompt or your config names, or else local." },
    { label: "Set an API key…", description: "For a provider that is not listed.", isKey: true },
  ];
  const picked = await vscode.window.showQuickPick(items, { placeHolder: "Which model runs your prompts?" });
  if (picked?.isKey) {
    await vscode.commands.executeCommand("promptassay.setKey");
  } else if (picked) {
    const settings = vscode.workspace.getConfiguration("promptassay");
    const { Workspace, Global } = vscode.ConfigurationTarget;
    await settings.update("model", picked.model, settings.inspect("model")?.workspaceValue ? Workspace : Global);
  }
}
