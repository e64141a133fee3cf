import { ApiError } from '@hookline/contract';
import type { Context } from '@hookline/core';
import { closeSession, mayHaveSession, readSessions, type Session } from '@hookline/core/keys';
import { publicPath, publicUrl } from '@hookline/runtime';
import { parseCookie } from 'cookie';
import type { CookieOptions, Request, Response } from 'express';
import { actorOf, operatorCaller, type Caller } from './caller.ts';
import { LookUp } from './look-up.ts';

const COOKIE = 'hookline_console';
const TOKEN = /^hl_session_[0-9a-f]{48}$/;

/** The console's cookie, which holds the token of a stored session. */
export class ConsoleSessions {
  readonly #sessions: LookUp<Session>;

  constructor(private readonly context: Context) {
    this.#sessions = new LookUp((tokens) => readSessions(context, tokens));
  }

  setCookie(response: Response, token: string, expiresAt: Date): void {
    const seconds = Math.ceil((expiresAt.getTime() - this.context.clock.now().getTime()) / 1000);
    response.cookie(COOKIE, token, { ...this.#options(), maxAge: seconds * 1000 });
  }

  clearCookie(response: Response): void {
    response.clearCookie(COOKIE, this.#options());
  }

  tokenOf(request: Request): string | undefined {
    return TOKEN.exec(parseCookie(request.headers.cookie ?? '')[COOKIE] ?? '')?.[0];
  }

  /** Ends the token's session, even one that has expired. Says whether it had one. */
  async end(context: Context, token: string | undefined, requestId: string): Promise<boolean> {
    const session = token && (await this.#sessions.get(token));
    if (!session) return false;
    const actor = actorOf(operatorCaller(session));
    await closeSession(context, session.sessionId, { actor, action: 'closeConsoleSession', fields: [], requestId });
    return true;
  }

  /** Nothing unless the request has a live session. */
  async callerOf(request: Request): Promise<Caller | undefined> {
    const token = this.tokenOf(request);
    const session = token && (await this.#sessions.get(token));
    if (!session || session.expiresAt <= this.context.clock.now()) return undefined;
    if (!mayHaveSession(session, this.context.settings)) return undefined;
    if (!this.#isOwnPage(request))
      throw new ApiError('FORBIDDEN', "Origin: the console's cookie counts only on the console's own pages.");
    return operatorCaller(session);
  }

  forget(): void {
    this.#sessions.forget();
  }

  /** SameSite lets other ports and sibling subdomains through. Browsers leave Origin out of a same-origin GET only. */
  #isOwnPage(request: Request): boolean {
    const { origin, host } = request.headers;
    if (origin === undefined) return request.method === 'GET' || request.method === 'HEAD';
    if (!URL.canParse(origin)) return false;
    return new URL(origin).host === host || origin === new URL(publicUrl(this.context.settings)).origin;
  }

  #options(): CookieOptions {
    const { settings } = this.context;
    const secure = publicUrl(settings).startsWith('https:');
    return { httpOnly: true, sameSite: 'strict', secure, path: publicPath(settings) || '/' };
  }
}
