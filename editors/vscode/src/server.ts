import { homedir } from "node:os";

import * as vscode from "vscode";
import { DidChangeConfigurationNotification, LanguageClient, State } from "vscode-languageclient/node";

import { executeCommand } from "./commands";
import { findProgram } from "./program";

// By glob, because VS Code and other extensions give prompt files language ids of their own.
// The server decides which of these files are prompts or tests. promptfoo's can have any name.
const FILES = [
  "**/*.{prompt,prompty,md,markdown,mdc,txt,j2,jinja,jinja2}",
  "**/*.{yaml,yml,json,jsonl,csv,tsv}",
  "**/.cursorrules",
  "**/promptassay.toml",
].map((pattern) => ({ scheme: "file", pattern }));
const UNTITLED = ["prompt", "dotprompt", "prompty"].map((language) => ({ scheme: "untitled", language }));
const DOCUMENTS = [...FILES, ...UNTITLED];

export function isServed(document: vscode.TextDocument): boolean {
  return vscode.languages.match(DOCUMENTS, document) > 0;
}

/** The server's process and the client that talks to it. */
export class Server {
  private client: LanguageClient | undefined;
  /** Restarts run in turn: two clients at once would register the same commands. */
  private lastRestart: Promise<void> | undefined;

  constructor(private readonly output: vscode.LogOutputChannel) {}

  startOnce(): void {
    if (!this.lastRestart) void this.restart();
  }

  restart(): Promise<void> {
    this.lastRestart = (this.lastRestart ?? Promise.resolve())
      .then(() => this.stop())
      .then(() => this.start())
      .catch(this.log); // the client has already shown the user that it could not start
    return this.lastRestart;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch(this.log);
  }

  /** With no settings in the notification, the server asks for its section. */
  async settingsChanged(): Promise<void> {
    if (this.client?.isRunning()) {
      await this.client.sendNotification(DidChangeConfigurationNotification.type, { settings: {} });
    }
  }

  private async start(): Promise<void> {
    const command = await findProgram();
    if (!command) return;
    const client: LanguageClient = new LanguageClient(
      "promptassay",
      // Not started in the workspace, whose files could steer a launcher such as a pyenv shim.
      { command, args: ["serve", "--stdio"], options: { cwd: homedir() } },
      {
        documentSelector: DOCUMENTS,
        outputChannel: this.output,
        middleware: { executeCommand: (name, args) => executeCommand(client, name, args) },
      },
    );
    client.onDidChangeState(({ newState }) => {
      void vscode.commands.executeCommand("setContext", "promptassay.running", newState === State.Running);
    });
    this.client = client;
    await client.start();
  }

  private readonly log = (error: unknown): void => {
    this.output.error(String(error));
  };
}
