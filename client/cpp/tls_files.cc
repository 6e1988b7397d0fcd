#include "partitiond/client/tls_files.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>
#include <string_view>

#include "partitiond/base/error.h"

namespace partitiond::client {
namespace {

absl::StatusOr<std::string> ReadFile(const std::string& path, std::string_view role) {
  if (path.empty()) return "";
  const auto refuse = [&](std::string_view why) {
    return Error(Reason::kInvalidRequest, fmt::format("the TLS {} {} {}", role, Quoted(path), why));
  };
  constexpr std::streamsize kMaxBytes = 4 << 20;
  std::string text(kMaxBytes + 1, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(text.data(), kMaxBytes + 1);
  if (file.gcount() > kMaxBytes) return refuse("is over the limit of 4 MiB");
  if (!file.eof()) return refuse(fmt::format("cannot be read: {}", std::strerror(errno)));
  text.resize(file.gcount());
  return text;
}

// Null if `text` holds no such object, or only under a passphrase.
template <class T>
auto ParsePem(const std::string& text, T* (*read)(BIO*, T**, pem_password_cb*, void*),
              void (*release)(T*)) {
  BIO* source = BIO_new_mem_buf(text.data(), static_cast<int>(text.size()));
  const auto no_passphrase = [](char*, int, int, void*) { return -1; };
  std::unique_ptr<T, void (*)(T*)> parsed(read(source, nullptr, no_passphrase, nullptr), release);
  BIO_free(source);
  return parsed;
}

// gRPC would take an empty file to mean none, and report a bad one as an unreachable server.
absl::Status Check(const TlsFiles& files, const TlsOptions& options) {
  if (!options.ca_file.empty() && !ParsePem(files.ca, PEM_read_bio_X509, X509_free)) {
    return Error(
        Reason::kInvalidRequest,
        fmt::format("the TLS CA {} holds no certificate in PEM form", Quoted(options.ca_file)));
  }
  if (options.cert_file.empty()) return absl::OkStatus();
  const auto cert = ParsePem(files.cert, PEM_read_bio_X509, X509_free);
  const auto key = ParsePem(files.key, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  if (cert && key && X509_check_private_key(cert.get(), key.get()) == 1) return absl::OkStatus();
  return Error(
      Reason::kInvalidRequest,
      fmt::format(
          "{} and {} are not a certificate and its key, in PEM form and without a passphrase",
          Quoted(options.cert_file), Quoted(options.key_file)));
}

}  // namespace

absl::StatusOr<TlsFiles> ReadTlsFiles(const TlsOptions& options) {
  if (options.cert_file.empty() != options.key_file.empty()) {
    return Error(Reason::kInvalidRequest, "mutual TLS needs both a certificate and its key");
  }
  TlsFiles files;
  PARTITIOND_ASSIGN_OR_RETURN(files.ca, ReadFile(options.ca_file, "CA"));
  PARTITIOND_ASSIGN_OR_RETURN(files.cert, ReadFile(options.cert_file, "certificate"));
  PARTITIOND_ASSIGN_OR_RETURN(files.key, ReadFile(options.key_file, "key"));
  const absl::Status checked = Check(files, options);
  ERR_clear_error();  // or this thread's next use of OpenSSL would take them for its own
  PARTITIOND_RETURN_IF_ERROR(checked);
  return files;
}

}  // namespace partitiond::client
