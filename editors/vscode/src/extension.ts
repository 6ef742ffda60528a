import * as vscode from "vscode";

import { evaluateWithFocus } from "./commands";
import { chooseModel, openExample } from "./firstRun";
import { setKey } from "./keys";
import { Server } from "./server";
import { DOCUMENTS } from "./session";

let server: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const output = vscode.window.createOutputChannel("promptassay", { log: true });
  const own = (server = new Server(context, output));

  // A window that never opens a text file pays for no Python process.
  const startFor = (document: vscode.TextDocument) => {
    if (vscode.languages.match(DOCUMENTS, document) > 0) void own.client();
  };

  const commands: Record<string, () => unknown> = {
    evaluateWithFocus,
    shorten: () => vscode.commands.executeCommand("promptassay.optimize", { shorten: true }),
    restartServer: () => own.restart(),
    installServer: () => own.install(),
    openExample: () => openExample(context),
    setKey: () => setKey(context.secrets),
    chooseModel: () => own.client().then((client) => client && chooseModel(client)),
  };
  context.subscriptions.push(
    output,
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(`promptassay.${name}`, run)),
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
