import * as vscode from "vscode";
import { DidChangeConfigurationNotification, type LanguageClient } from "vscode-languageclient/node";

import { Installer } from "./install";
import { findProgram } from "./program";
import { createSession, warnIfOutdated, type Session } from "./session";

/** Installs, starts and stops the server's process. */
export class Server {
  private session: Session | undefined;
  private readonly installer: Installer;
  private readonly missing = vscode.window.createStatusBarItem("install", vscode.StatusBarAlignment.Left);
  /** Restarts run in turn: two clients at once would register the same commands. */
  private lastRestart: Promise<void> | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly output: vscode.LogOutputChannel,
  ) {
    this.installer = new Installer(context, output);
    this.missing.text = "$(cloud-download) Install the promptassay server";
    this.missing.command = "promptassay.installServer";
    context.subscriptions.push(this.missing);
  }

  /** Undefined where it could not be started, which the user has been told. */
  async client(): Promise<LanguageClient | undefined> {
    await (this.lastRestart ?? this.restart());
    return this.session?.client;
  }

  restart(find = () => this.installer.installed()): Promise<void> {
    this.lastRestart = (this.lastRestart ?? Promise.resolve())
      .then(() => this.stop())
      .then(() => this.start(find))
      .catch(this.log); // the client has already shown the user that it could not start
    return this.lastRestart;
  }

  async install(): Promise<void> {
    await this.lastRestart;
    if (this.session?.client.isRunning()) void vscode.window.showInformationMessage("The server is already running.");
    else await this.restart(() => this.installer.install());
  }

  async stop(): Promise<void> {
    const session = this.session;
    this.session = undefined;
    await session?.client.dispose().catch(this.log);
    session?.views.dispose();
  }

  /** With no settings in the notification, the server asks for its section. */
  async settingsChanged(): Promise<void> {
    if (this.session?.client.isRunning()) {
      await this.session.client.sendNotification(DidChangeConfigurationNotification.type, { settings: {} });
    }
  }

  private async start(own: () => Promise<string | undefined>): Promise<void> {
    this.missing.hide();
    const program = await findProgram(own);
    if (!program) {
      this.missing.show();
      return;
    }
    const { client } = (this.session = createSession(program, this.context, this.output));
    await client.start();
    warnIfOutdated(client, program);
  }

  private readonly log = (error: unknown): void => {
    this.output.error(String(error));
  };
}
