/* Finds out why a program or a library would not load, or would die later, without running it. It reads Windows (PE)
 * and Linux (ELF) files on either system. The rules at the top of inlay.h hold here too. */
#ifndef INLAY_DOCTOR_H
#define INLAY_DOCTOR_H

#include "inlay.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A diagnosis is immutable, belongs to no other handle, and may be used from any thread. Its texts last until it is
 * released. They are valid UTF-8 without control characters. */
typedef struct inlay_diagnosis inlay_diagnosis;

/* The host loads the DLL with LOAD_WITH_ALTERED_SEARCH_PATH, so that the DLL's folder takes the place of the host's. */
#define INLAY_DOCTOR_ALTERED_SEARCH 1

/* The machine on which the file is to run. */
typedef struct inlay_doctor_options {
  uint32_t struct_size;
  uint32_t flags; /* INLAY_DOCTOR_* */
  uint32_t path_count;
  uint32_t also_count;
  /* The program that loads the file. Without one, a DLL's host is taken to lie beside it. */
  const char* host;
  /* The folders of PATH or LD_LIBRARY_PATH. Inlay does not read those variables. */
  const char* const* paths;
  /* Libraries that the file loads later, by name or by path. */
  const char* const* also;
  /* The Windows folder, or the root of a Linux system. By default this machine's, if it is of the file's kind. Without
   * any, the libraries that are part of that system are taken to be there. */
  const char* system;
} inlay_doctor_options;

#define INLAY_SEVERITY_ERROR 1   /* loading fails, or the process is likely to die */
#define INLAY_SEVERITY_WARNING 2 /* it depends on what the program does, or on what is not known of the machine */

/* The caller sets struct_size and Inlay fills in the rest, here and in the next. */
typedef struct inlay_finding {
  uint32_t struct_size;
  int32_t severity; /* INLAY_SEVERITY_* */
  uint32_t chain_length;
  uint32_t reserved;
  const char* rule;         /* such as "missing-library"; later versions may have more */
  const char* file;         /* the name of what is missing, or the path of what is at fault */
  const char* message;      /* a sentence */
  const char* fix;          /* likewise */
  const char* const* chain; /* the names of the files that lead there, from the host or the file asked about */
  void* reserved_2;
} inlay_finding;

/* One file's need of another. */
typedef struct inlay_dependency {
  uint32_t struct_size;
  int32_t parent;    /* the index of the dependency that loaded the file in need, which is lower; or -1 */
  const char* name;  /* as it is asked for */
  const char* path;  /* "" if it is missing, or only taken to be there */
  const char* how;   /* "given", "imported", "delayed", "forwarded" or "by name" */
  const char* where; /* for people, such as "RUNPATH" or "already loaded"; "missing" if it is */
} inlay_dependency;

/* Findings are no failure. It fails only if the file or the host is not a readable PE or ELF file. */
INLAY_API inlay_status INLAY_CALL inlay_diagnose(const char* path, const inlay_doctor_options* options,
                                                 inlay_diagnosis** diagnosis, inlay_error** error);
INLAY_API void INLAY_CALL inlay_diagnosis_release(inlay_diagnosis* diagnosis);

/* "pe" or "elf". A NULL diagnosis gives "" or 0, here and in the counts. */
INLAY_API const char* INLAY_CALL inlay_diagnosis_format(const inlay_diagnosis* diagnosis);
/* Errors come first. */
INLAY_API uint32_t INLAY_CALL inlay_diagnosis_finding_count(const inlay_diagnosis* diagnosis);
INLAY_API inlay_status INLAY_CALL inlay_diagnosis_get_finding(const inlay_diagnosis* diagnosis, uint32_t index,
                                                              inlay_finding* finding, inlay_error** error);
INLAY_API uint32_t INLAY_CALL inlay_diagnosis_dependency_count(const inlay_diagnosis* diagnosis);
INLAY_API inlay_status INLAY_CALL inlay_diagnosis_get_dependency(const inlay_diagnosis* diagnosis, uint32_t index,
                                                                 inlay_dependency* dependency, inlay_error** error);

#ifdef __cplusplus
}
#endif

#endif
