#include "partitiond/service/pem.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <memory>
#include <string_view>
#include <system_error>

#include "partitiond/base/error.h"

namespace partitiond::server {
namespace {

constexpr std::size_t kMaxFileBytes = Settings::kMiB;

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

absl::Status Unusable(std::string_view flag, const std::string& path, std::string_view cause) {
  return absl::InvalidArgumentError(fmt::format("cannot use {:?} (--{}): {}", path, flag, cause));
}

absl::StatusOr<std::string> Read(std::string_view flag, const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::array<char, 4096> block{}; file && text.size() <= kMaxFileBytes;) {
    file.read(block.data(), block.size());
    text.append(block.data(), file.gcount());
  }
  if (text.size() > kMaxFileBytes) return Unusable(flag, path, "it is over 1 MiB");
  if (!file.eof()) return Unusable(flag, path, std::generic_category().message(errno));
  return text;
}

// Like gRPC, this stops at a NUL.
Owned<BIO> Source(const std::string& text) {
  return {BIO_new_mem_buf(text.c_str(), -1), BIO_free_all};
}

// Without this, OpenSSL would ask the terminal.
int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

// The first certificate, provided that all are whole: a file may be half written.
absl::StatusOr<Owned<X509>> ReadCertificates(const std::string& text, std::string_view flag,
                                             const std::string& path) {
  const Owned<BIO> source = Source(text);
  const auto next = [&] {
    return Owned<X509>(PEM_read_bio_X509(source.get(), nullptr, NoPassword, nullptr), X509_free);
  };
  Owned<X509> first = next();
  while (first && next()) {
  }
  const bool at_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  ERR_clear_error();
  if (!first || !at_end) return Unusable(flag, path, "it is not a list of PEM certificates");
  return first;
}

}  // namespace

absl::StatusOr<Pem> ReadPem(const TlsFiles& paths) {
  Pem pem;
  PARTITIOND_ASSIGN_OR_RETURN(pem.cert, Read("tls-cert", paths.cert));
  PARTITIOND_ASSIGN_OR_RETURN(pem.key, Read("tls-key", paths.key));
  if (!paths.client_ca.empty()) {
    PARTITIOND_ASSIGN_OR_RETURN(pem.client_ca, Read("tls-client-ca", paths.client_ca));
  }
  return pem;
}

absl::Status CheckPem(const Pem& pem, const TlsFiles& paths) {
  PARTITIOND_ASSIGN_OR_RETURN(const Owned<X509> cert,
                              ReadCertificates(pem.cert, "tls-cert", paths.cert));
  const Owned<EVP_PKEY> key(
      PEM_read_bio_PrivateKey(Source(pem.key).get(), nullptr, NoPassword, nullptr), EVP_PKEY_free);
  const bool matches = key && X509_check_private_key(cert.get(), key.get()) == 1;
  ERR_clear_error();
  if (!key) return Unusable("tls-key", paths.key, "it is not an unencrypted PEM private key");
  if (!matches) return Unusable("tls-key", paths.key, "it is not the key of --tls-cert");
  if (paths.client_ca.empty()) return absl::OkStatus();
  return ReadCertificates(pem.client_ca, "tls-client-ca", paths.client_ca).status();
}

}  // namespace partitiond::server
