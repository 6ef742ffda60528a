import * as vscode from "vscode";

import { evaluateWithFocus } from "./commands";
import { Server, isServed } from "./server";

let server: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const output = vscode.window.createOutputChannel("promptassay", { log: true });
  const own = (server = new Server(output));

  // A window that never opens a text file pays for no Python process.
  const startFor = (document: vscode.TextDocument) => {
    if (isServed(document)) own.startOnce();
  };

  context.subscriptions.push(
    output,
    vscode.commands.registerCommand("promptassay.evaluateWithFocus", evaluateWithFocus),
    vscode.commands.registerCommand("promptassay.shorten", () =>
      vscode.commands.executeCommand("promptassay.optimize", { shorten: true }),
    ),
    vscode.commands.registerCommand("promptassay.restartServer", () => own.restart()),
    vscode.workspace.onDidOpenTextDocument(startFor),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("promptassay.server")) await own.restart();
      else if (change.affectsConfiguration("promptassay")) await own.settingsChanged();
    }),
  );
  vscode.workspace.textDocuments.forEach(startFor);
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
