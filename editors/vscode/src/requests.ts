import { randomUUID } from "node:crypto";

import * as vscode from "vscode";
import {
  ExecuteCommandRequest,
  LSPErrorCodes,
  ResponseError,
  WorkDoneProgress,
  type LanguageClient,
} from "vscode-languageclient/node";

/** The one object that each of the server's commands takes. */
export type Arguments = { uri?: string } & Record<string, unknown>;

export interface Progress {
  message: string;
  percentage?: number;
}

export function send(client: LanguageClient, command: string, args: Arguments): Promise<unknown> {
  return client.sendRequest(ExecuteCommandRequest.type, { command, arguments: [args] });
}

/** `report` gets undefined when the work has ended, which may be before the answer comes. */
export async function sendReporting(
  client: LanguageClient,
  command: string,
  args: Arguments,
  report: (progress: Progress | undefined) => void,
  cancellation?: vscode.CancellationToken,
): Promise<unknown> {
  const workDoneToken = randomUUID();
  let title = "";
  const listener = client.onProgress(WorkDoneProgress.type, workDoneToken, (update) => {
    if (update.kind === "begin") title = update.title;
    const message = [title, update.message].filter(Boolean).join(": ");
    report(update.kind === "end" ? undefined : { message, percentage: update.percentage });
  });
  try {
    const params = { command, arguments: [args], workDoneToken };
    return (await client.sendRequest(ExecuteCommandRequest.type, params, cancellation)) as unknown;
  } catch (error) {
    if (error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled) return undefined;
    throw error;
  } finally {
    listener.dispose();
    report(undefined);
  }
}

/** Progress that the server starts goes to the status bar, where Cancel is out of sight. */
export function sendWithNotification(client: LanguageClient, command: string, args: Arguments): Promise<unknown> {
  const options = { location: vscode.ProgressLocation.Notification, cancellable: true };
  return new Promise((answer) => {
    void vscode.window.withProgress(options, (notification, cancellation) => {
      return new Promise<void>((close) => {
        const report = (progress: Progress | undefined) => {
          if (progress) notification.report({ message: progress.message });
          else close();
        };
        answer(sendReporting(client, command, args, report, cancellation));
      });
    });
  });
}
