// API keys in VS Code's secret storage. The server holds them in memory.

import * as vscode from "vscode";
import { Trace, type LanguageClient } from "vscode-languageclient/node";

import PROVIDERS from "./keys.json";

const SECRET = "keys";

async function storedKeys(secrets: vscode.SecretStorage): Promise<Record<string, string>> {
  return JSON.parse((await secrets.get(SECRET)) ?? "{}") as Record<string, string>;
}

export async function lendKeys(client: LanguageClient, secrets: vscode.SecretStorage): Promise<void> {
  const keys = Object.entries(await storedKeys(secrets)).map(([variable, value]) => ({ variable, value }));
  if (!client.isRunning()) return;
  const isTraced = client.outputChannel.logLevel === vscode.LogLevel.Trace;
  if (isTraced) await client.setTrace(Trace.Off); // a trace would write them to the log
  await client.sendNotification("promptassay/keys", { keys });
  const level = vscode.workspace.getConfiguration("promptassay").get("trace.server", "messages");
  if (isTraced) await client.setTrace(Trace.fromString(level));
}

export async function setKey(secrets: vscode.SecretStorage): Promise<void> {
  const keys = await storedKeys(secrets);
  const names = new Map(Object.entries(PROVIDERS).map(([provider, variable]) => [variable, provider]));
  const items = [...new Set([...names.keys(), ...Object.keys(keys)])].map((variable) => ({
    variable,
    label: names.get(variable) ?? variable,
    description: variable + (variable in keys ? " · stored" : ""),
  }));
  const other = { variable: "", label: "Another variable…", description: "an alias's apiKeyEnv" };
  const picked = await vscode.window.showQuickPick([...items, other], { placeHolder: "Whose key?" });
  const variable = picked && (picked.variable || (await vscode.window.showInputBox({ prompt: "The variable's name" })));
  if (!variable) return;
  const prompt = `${variable}. Leave it empty to remove the stored key.`;
  const key = (await vscode.window.showInputBox({ prompt, password: true, ignoreFocusOut: true }))?.trim();
  if (key === undefined) return;
  await secrets.store(SECRET, JSON.stringify({ ...keys, [variable]: key || undefined }));
  const message = `${variable} is ${key ? "in" : "no longer in"} VS Code's secret storage.`;
  if (await vscode.window.showInformationMessage(message, "Choose Model")) {
    await vscode.commands.executeCommand("promptassay.chooseModel");
  }
}
