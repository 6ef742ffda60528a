// One run of the server: the client that talks to it, and the views that it fills.

import { homedir } from "node:os";

import * as vscode from "vscode";
import { LanguageClient, State, type StaticFeature } from "vscode-languageclient/node";

import { executeCommand } from "./commands";
import { Drafts, type Draft } from "./drafts";
import { announceModels, chat } from "./editorModel";
import { lendKeys } from "./keys";
import { PANEL, Panel } from "./panel";
import { StatusBar, type Status } from "./status";

// By glob, because VS Code and other extensions give prompt files language ids of their own.
// The server decides which of these files are prompts or tests. promptfoo's can have any name.
const FILES = [
  "**/*.{prompt,prompty,md,markdown,mdc,txt,j2,jinja,jinja2}",
  "**/*.{yaml,yml,json,jsonl,csv,tsv}",
  "**/.cursorrules",
  "**/promptassay.toml",
].map((pattern) => ({ scheme: "file", pattern }));
const UNTITLED = ["prompt", "dotprompt", "prompty"].map((language) => ({ scheme: "untitled", language }));
export const DOCUMENTS = [...FILES, ...UNTITLED];

const OUR_EXTENSIONS: StaticFeature = {
  fillClientCapabilities(capabilities) {
    capabilities.experimental = { promptassay: { status: true, confirmEdits: true } };
  },
  initialize: () => undefined,
  getState: () => ({ kind: "static" }),
  clear: () => undefined,
};

export interface Session {
  client: LanguageClient;
  views: vscode.Disposable;
}

/** The client has not been started yet. */
export function createSession(
  command: string,
  context: vscode.ExtensionContext,
  output: vscode.LogOutputChannel,
): Session {
  const client: LanguageClient = new LanguageClient(
    "promptassay",
    // Not started in the workspace, whose files could steer a launcher such as a pyenv shim.
    { command, args: ["serve", "--stdio"], options: { cwd: homedir() } },
    {
      documentSelector: DOCUMENTS,
      outputChannel: output,
      middleware: { executeCommand: (name, args) => executeCommand(client, panel, name, args) },
    },
  );
  client.registerFeature(OUR_EXTENSIONS);
  const [panel, bar, drafts] = [new Panel(client, context.extensionUri), new StatusBar(), new Drafts()];

  const followEditor = () => {
    const document = vscode.window.activeTextEditor?.document;
    const uri = document && client.code2ProtocolConverter.asUri(document.uri);
    bar.show(uri ?? panel.uri);
    if (uri && bar.has(uri)) void panel.follow(uri);
  };

  const views = vscode.Disposable.from(
    panel,
    bar,
    drafts,
    vscode.window.onDidChangeActiveTextEditor(followEditor),
    vscode.lm.onDidChangeChatModels(() => announceModels(client)),
    context.secrets.onDidChange(() => lendKeys(client, context.secrets)),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      panel.edited(client.code2ProtocolConverter.asUri(document.uri));
    }),
    client.onRequest("promptassay/chat", chat),
    client.onRequest("promptassay/confirmEdit", (draft: Draft) => drafts.confirm(draft)),
    client.onNotification("promptassay/status", (status: Status) => {
      bar.update(status);
      followEditor();
      if (status.text) void panel.changed(status.uri);
    }),
    ...["promptassay/evaluation", "promptassay/optimization"].map((news) =>
      client.onNotification(news, ({ uri }: { uri: string }) => panel.changed(uri)),
    ),
    client.onDidChangeState(({ newState }) => {
      void vscode.commands.executeCommand("setContext", "promptassay.running", newState === State.Running);
      if (newState === State.Running) void Promise.all([lendKeys(client, context.secrets), announceModels(client)]);
    }),
  );
  return { client, views };
}

export function warnIfOutdated(client: LanguageClient, program: string): void {
  if (!client.initializeResult?.capabilities.executeCommandProvider?.commands.includes(PANEL)) {
    void vscode.window.showWarningMessage(`${program} is older than this extension. Upgrade it, or remove it.`);
  }
}
