import { randomUUID } from "node:crypto";

import * as vscode from "vscode";
import { ExecuteCommandRequest, WorkDoneProgress, type LanguageClient } from "vscode-languageclient/node";

/** The one object that each of the server's commands takes. */
export interface Arguments {
  uri?: string;
  focus?: string;
  improvementId?: string;
  version?: number;
  show?: boolean;
  position?: { line: number; character: number };
}

export function send(client: LanguageClient, command: string, args: Arguments): Promise<unknown> {
  return client.sendRequest(ExecuteCommandRequest.type, { command, arguments: [args] });
}

/** Progress that the server starts goes to the status bar, where Cancel is out of sight. */
export async function sendWithProgress(client: LanguageClient, command: string, args: Arguments): Promise<unknown> {
  const options = { location: vscode.ProgressLocation.Notification, cancellable: true };
  return vscode.window.withProgress(options, async (progress, cancellation) => {
    const workDoneToken = randomUUID();
    let title = "";
    const listener = client.onProgress(WorkDoneProgress.type, workDoneToken, (update) => {
      if (update.kind === "begin") title = update.title;
      if (update.kind !== "end") progress.report({ message: [title, update.message].filter(Boolean).join(": ") });
    });
    try {
      const params = { command, arguments: [args], workDoneToken };
      return (await client.sendRequest(ExecuteCommandRequest.type, params, cancellation)) as unknown;
    } catch (error) {
      if (cancellation.isCancellationRequested) return undefined;
      throw error;
    } finally {
      listener.dispose();
    }
  });
}
