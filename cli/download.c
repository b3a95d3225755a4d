/* `files` and `download`. */
#include "base/text.h"
#include "cli/commands.h"
#include "cli/job.h"
#include "cli/output.h"
#include "cli/shelf.h"

static struct shelf results_of(const struct job *job)
{
    return (struct shelf){ job->arena, job->client, job_path(job, "/files"), "files" };
}

static struct err *list_files(const struct job *job)
{
    const struct shelf results = results_of(job);
    return shelf_print(&results, job->arguments[0] ? job->arguments[0] : "");
}

static struct err *download_files(const struct job *job)
{
    const struct shelf results = results_of(job);
    json_auto_t *files = json_array();
    const char *folder = NULL;
    output_heading("Getting files of '%s'...", job->id);
    if (!job->arguments[0])
        TRY(err_wrap(shelf_find(&results, "", files, &folder), "the job's folder of results"));
    for (const char *const *name = job->arguments; *name; name++)
        TRY(shelf_find(&results, *name, files, &folder));
    struct batch batch = { .arena = job->arena };
    if (given.filename && (folder || json_array_size(files) > 1))
        return err_new(ERR_INVALID, "--filename is for one file; for more, give --into FOLDER");
    if (given.filename) {
        shelf_fetch_as(&results, json_array_get(files, 0), given.filename, &batch);
    } else {
        batch.folder = given.into ? given.into : ".";
        shelf_fetch_into(&results, files, 0, &batch);
    }
    return batch_run(&batch, job->client);
}

static struct err *download_zip(const struct job *job)
{
    const char *name = arena_printf(job->arena, "%s-%s.zip", http_escape(job->arena, job->id, ""),
                                    given.definition ? "definition" : "trainedmodel");
    struct batch batch = { .arena = job->arena };
    batch_add(&batch, (struct transfer){ .route = job_path(job, given.definition ? "/definition" : "/trained_model"),
                                         .name = name,
                                         .path = given.filename ? given.filename : name });
    output_heading("Getting %s for '%s'...", given.definition ? "model definition" : "trained model", job->id);
    return batch_run(&batch, job->client);
}

struct err *cli_files(struct arena *arena, const char *const *arguments)
{
    return job_act(arena, arguments, NAMING_ANY, list_files);
}

struct err *cli_download(struct arena *arena, const char *const *arguments)
{
    bool as_files = arguments[1] || given.into;
    if (given.definition && given.trained_model)
        return err_new(ERR_INVALID, "give --definition or --trainedmodel, not both");
    if (given.definition && as_files)
        return err_new(ERR_INVALID, "the definition comes only as one zip; leave out the names and --into");
    if (given.filename && given.into)
        return err_new(ERR_INVALID, "give --filename or --into, not both");
    given.quiet = text_equal(given.filename, "-");
    return job_act(arena, arguments, NAMING_ANY, as_files ? download_files : download_zip);
}
