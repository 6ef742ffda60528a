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
  const current = vscode.workspace.getConfiguration("promptassay").get("model");
  const items: { label: string; description: string; model?: string; isKey?: boolean }[] = [
    ...found.map(({ name, detail }) => ({ label: name, description: detail + (name === current ? " · chosen" : ""), model: name })),
    { label: "Automatic", description: "The model that the prompt or your config names, or else local." },
    { label: "Set an API key…", description: "For a provider that is not listed.", isKey: true },
  ];
  const picked = await vscode.window.showQuickPick(items, { placeHolder: "Which model runs your prompts?" });
  if (picked?.isKey) {
    await vscode.commands.executeCommand("promptassay.setKey");
  } else if (picked) {
    await setModel(picked.model);
  }
}

/** The setting comes before a repository's own choice, so it is made for no more than is asked. */
async function setModel(model: string | undefined): Promise<void> {
  const settings = vscode.workspace.getConfiguration("promptassay");
  const { Workspace, Global } = vscode.ConfigurationTarget;
  const everywhere = { label: "In every workspace", description: "also where a prompt names its own", target: Global };
  const places = [...(vscode.workspace.workspaceFolders ? [{ label: "In this workspace", target: Workspace }] : []), everywhere];
  const place = model && (await vscode.window.showQuickPick(places, { placeHolder: `Use ${model} where?` }));
  if (model && !place) return;
  if (settings.inspect("model")?.workspaceValue) await settings.update("model", undefined, Workspace);
  await settings.update("model", model, place ? place.target : Global);
}
