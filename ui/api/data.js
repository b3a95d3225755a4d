/** The buckets of the platform's store. */
/** @import { Options } from './http.js' */
import { withQuery } from '../lib/router.js';
import { request } from './session.js';

/**
 * @typedef {'private' | 'results' | 'read' | 'write'} Sharing
 *
 * @typedef {object} Bucket
 * @property {string} name
 * @property {Sharing} sharing
 * @property {'none' | 'results' | 'read' | 'write'} access
 * @property {string | null} [owner] null for the operator; missing if that is not the user's to know
 *
 * @typedef {{key: string, bytes: number, modified: number}} StoredObject
 * @typedef {{objects: StoredObject[], next?: string}} ObjectPage
 */

/**
 * @param {string} bucket
 * @param {string} key
 */
export const objectUrl = (bucket, key) => `/v1/data/${[bucket, ...key.split('/')].map(encodeURIComponent).join('/')}`;

/**
 * @param {AbortSignal} signal
 * @returns {Promise<{buckets: Bucket[], admin: boolean}>}
 */
export const listBuckets = (signal) => request('/v1/buckets', { signal });

/**
 * @param {AbortSignal} signal
 * @returns {Promise<{access_key: string, secret_key: string, region: string}>}
 */
export const storeKeys = (signal) => request('/v1/store_keys', { method: 'POST', signal });

/**
 * @param {string} name
 * @param {{owner: string | null, sharing: string}} json
 * @param {AbortSignal} signal
 * @returns {Promise<Bucket>}
 */
export function changeBucket(name, json, signal) {
  return request(`/v1/buckets/${encodeURIComponent(name)}`, { method: 'PATCH', json, signal });
}

/**
 * @param {string} bucket
 * @param {{prefix?: string, after?: string}} query
 * @param {AbortSignal} signal
 * @returns {Promise<ObjectPage>}
 */
export function listObjects(bucket, query, signal) {
  return request(withQuery(`/v1/data/${encodeURIComponent(bucket)}`, query), { signal });
}

/**
 * @param {string} bucket
 * @param {string} key
 * @param {File} file
 * @param {Pick<Options, 'signal' | 'onProgress'>} options
 */
export const putObject = (bucket, key, file, options) => (
  request(objectUrl(bucket, key), { ...options, method: 'PUT', form: file }));
