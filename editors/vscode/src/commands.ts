// The language client registers the server's commands. From the palette they come with no
// arguments, which are filled in here. The server shows their results and applies their edits.

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

import { pickVersion, type Version } from "./history";
import { SHOW_REPORT, showReport } from "./report";
import { send, sendWithProgress, type Arguments } from "./requests";

const EVALUATE = "promptassay.evaluate";
const ITERATE = "promptassay.iterate";
const HISTORY = "promptassay.history";
const RESTORE = "promptassay.restoreVersion";
const PREVIEW = "promptassay.preview";
const DISMISS = "promptassay.dismiss";
const DRAFT_TESTS = "promptassay.draftTests";
const CALL_NO_MODEL = [HISTORY, RESTORE, PREVIEW, DISMISS];

interface Change {
  applied: boolean;
  uri?: string;
}

export async function executeCommand(
  client: LanguageClient,
  command: string,
  [given]: unknown[],
): Promise<unknown> {
  const args = { ...(given as Arguments | undefined) };
  if (!args.uri) {
    const editor = vscode.window.activeTextEditor;
    if (!editor) {
      void vscode.window.showWarningMessage("Open a prompt file first.");
      return undefined;
    }
    args.uri = client.code2ProtocolConverter.asUri(editor.document.uri);
    if (command === HISTORY) return restoreFromHistory(client, args.uri);
    if (command === ITERATE) args.improvementId ??= findingAtCursor(client, editor);
    if (command === PREVIEW) args.position = client.code2ProtocolConverter.asPosition(editor.selection.active);
  }
  if (command === SHOW_REPORT) return showReport(client, args.uri);
  const result = await (CALL_NO_MODEL.includes(command) ? send : sendWithProgress)(client, command, args);
  if (command === DISMISS || command === DRAFT_TESTS) await saveChanged(client, result as Change | undefined);
  return result;
}

/** CI reads the settings and the tests from disk. */
async function saveChanged(client: LanguageClient, change: Change | undefined): Promise<void> {
  if (!change?.applied || !change.uri) return;
  const document = await vscode.workspace.openTextDocument(client.protocol2CodeConverter.asUri(change.uri));
  if (document.isDirty) await document.save();
}

export async function evaluateWithFocus(): Promise<void> {
  const focus = await vscode.window.showInputBox({
    prompt: "What should the evaluation pay most attention to?",
    placeHolder: "For example: the tone of refusals",
  });
  if (focus !== undefined) await vscode.commands.executeCommand(EVALUATE, { focus });
}

async function restoreFromHistory(client: LanguageClient, uri: string): Promise<unknown> {
  const versions = (await send(client, HISTORY, { uri })) as Version[] | null;
  const version = versions && (await pickVersion(versions));
  return version ? send(client, RESTORE, { uri, version }) : undefined;
}

/** Unless the cursor singles out a finding, the server asks which one is meant. */
function findingAtCursor(client: LanguageClient, editor: vscode.TextEditor): string | undefined {
  const cursor = editor.selection.active;
  const ids = (client.diagnostics?.get(editor.document.uri) ?? [])
    .filter((diagnostic) => diagnostic.range.contains(cursor))
    .flatMap((diagnostic) => (diagnostic as { data?: { id?: string } }).data?.id ?? []);
  return ids.length === 1 ? ids[0] : undefined;
}
